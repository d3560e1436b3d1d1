# Squared or Huber TD error.
_target_: deeprl.losses.TDLoss
double: false
cautious: false
huber: false
