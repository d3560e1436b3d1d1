_target_: deeprl.policies.Greedy
