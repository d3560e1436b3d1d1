# The best action, with ties at random.
_target_: deeprl.policies.Greedy
