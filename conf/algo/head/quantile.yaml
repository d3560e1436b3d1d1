# Fixed quantiles of the return (QR-DQN).
_target_: deeprl.networks.QuantileHead
_partial_: true
quantiles: 16
dueling: true
init_scale: 0.1
