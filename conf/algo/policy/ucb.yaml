_target_: deeprl.policies.UCB
c: 2.0
