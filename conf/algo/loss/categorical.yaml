# KL divergence from the projected target; for a categorical head.
_target_: deeprl.losses.CategoricalLoss
double: false
cautious: false
clip: false # true counts a return beyond the atoms as the last one, where false stops the run
