# Quantile regression; for either quantile head.
_target_: deeprl.losses.QuantileLoss
double: false
kappa: 1.0
