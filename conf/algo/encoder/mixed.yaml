_target_: deeprl.networks.Mixed
image:
  _target_: deeprl.networks.CompactCNN
  _partial_: true
width: 256
layer_norm: true
normalize: true
