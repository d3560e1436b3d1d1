# Gaussians on a grid.
_target_: deeprl.networks.RBF
centres: 10
spread: 0.7
max_features: 4096
low: null
high: null
