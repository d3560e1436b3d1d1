# A value and advantages.
_target_: deeprl.networks.DuelingHead
_partial_: true
init_scale: 0.1
