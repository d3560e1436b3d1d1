# Any quantile of the return (IQN).
_target_: deeprl.networks.ImplicitQuantileHead
_partial_: true
samples: 8
quantiles: 32
cosines: 64
dueling: true
init_scale: 0.1
