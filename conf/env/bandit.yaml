# Sutton & Barto's 10-armed testbed.
id: deeprl/Bandit-v0
kwargs:
  arms: 10
  problem: ${seed} # which arm means are drawn
