# Squared error from pqn's λ-returns.
_target_: deeprl.losses.ReturnLoss
huber: false
