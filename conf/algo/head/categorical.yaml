# Probabilities of a fixed set of returns (C51).
_target_: deeprl.networks.CategoricalHead
_partial_: true
atoms: 51
low: -1.0e+6
high: 1.0e+6
logarithmic: true # false spaces the atoms evenly, as the paper does
dueling: true
init_scale: 0.1
