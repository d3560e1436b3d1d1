# A small, fast CNN for any image.
_target_: deeprl.networks.CompactCNN
filters: [16, 32, 32]
width: 256
layer_norm: true
normalize: true
