# torch's SGD.
_target_: torch.optim.SGD
_partial_: true
momentum: 0.0
