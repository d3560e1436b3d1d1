_target_: deeprl.losses.QuantileLoss
double: false
kappa: 1.0
