# The CNN of Mnih et al. 2015.
_target_: deeprl.networks.NatureCNN
width: 512
layer_norm: false
normalize: false
