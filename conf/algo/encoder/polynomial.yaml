# Products of powers.
_target_: deeprl.networks.Polynomial
order: 2
max_features: 1024
low: null
high: null
