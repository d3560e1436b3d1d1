_target_: deeprl.networks.DuelingHead
_partial_: true
init_scale: 0.1
