# Sutton & Barto's grids.
id: deeprl/Gridworld-v0
kwargs:
  layout: corners # or jumps
  size: 4
  slip: 0.0
