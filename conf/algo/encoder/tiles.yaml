# Tile coding.
_target_: deeprl.networks.TileCoding
tilings: 10
tiles: 10
max_features: 8192
low: null
high: null
