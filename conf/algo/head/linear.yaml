# One linear layer.
_target_: deeprl.networks.LinearHead
_partial_: true
bias: true
init_scale: 1.0
