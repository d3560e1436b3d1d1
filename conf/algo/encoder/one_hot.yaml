_target_: deeprl.networks.OneHot
