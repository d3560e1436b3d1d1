# A CNN for each image in a Dict or Tuple, and an MLP for the rest.
_target_: deeprl.networks.Mixed
image:
  _target_: deeprl.networks.CompactCNN
  _partial_: true
width: 256
layer_norm: true
normalize: true
