# Fully connected layers.
_target_: deeprl.networks.MLP
widths: [128, 128]
layer_norm: true
normalize: true
