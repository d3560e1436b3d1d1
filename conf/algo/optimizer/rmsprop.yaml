# torch's RMSprop.
_target_: torch.optim.RMSprop
_partial_: true
alpha: 0.95
eps: 1.0e-5
centered: true
