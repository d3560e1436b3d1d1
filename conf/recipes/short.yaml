# Twice medium's updates for each step on vectors.
vector:
  update_every: 8
  lr: 2.0e-3
  target_period: 200
rollout:
  num_envs: 16
  update_every: 256
  epochs: 8
