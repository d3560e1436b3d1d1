# One feature for each state.
_target_: deeprl.networks.OneHot
