# Quantile regression; for either quantile head.
_target_: deeprl.losses.QuantileLoss
double: false
cautious: false
kappa: 0.1 # usual values are about 5, where the papers' 1 would fit expectiles
