# CS221's slippery grid with lava.
id: deeprl/Volcano-v0
kwargs:
  slip: 0.1
  move_reward: 0.0
