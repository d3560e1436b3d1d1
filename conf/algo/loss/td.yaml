_target_: deeprl.losses.TDLoss
double: false
huber: false
