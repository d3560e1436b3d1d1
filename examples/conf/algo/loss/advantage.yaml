_target_: advantage_loss.AdvantageLoss
alpha: 0.5
