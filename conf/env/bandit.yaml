id: deeprl/Bandit-v0
kwargs:
  arms: 10
  problem: ${seed} # which arm means are drawn
