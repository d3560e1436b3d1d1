# cos(π c·x), for linear agents.
_target_: deeprl.networks.Fourier
order: 3
max_features: 1024
low: null
high: null
