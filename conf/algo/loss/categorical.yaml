# KL divergence from the projected target; for a categorical head.
_target_: deeprl.losses.CategoricalLoss
double: false
