_target_: deeprl.losses.CategoricalLoss
double: false
