# IMPALA's residual network.
_target_: deeprl.networks.ImpalaCNN
filters: [16, 32, 32]
width: 256
layer_norm: true
normalize: true
