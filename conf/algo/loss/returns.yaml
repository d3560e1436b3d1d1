_target_: deeprl.losses.ReturnLoss
huber: false
