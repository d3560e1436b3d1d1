_target_: deeprl.networks.NatureCNN
width: 512
layer_norm: false
normalize: false
