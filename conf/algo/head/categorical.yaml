# Probabilities of evenly spaced returns (C51).
_target_: deeprl.networks.CategoricalHead
_partial_: true
atoms: 51
low: -10.0
high: 10.0
dueling: true
init_scale: 0.1
