# For dear steps: an update every 2 steps on vectors.
vector:
  num_envs: 4
  update_every: 2
  lr: 1.5e-3
  target_period: 50
rollout:
  num_envs: 4
  update_every: 128
  epochs: 16
eval:
  episodes: 10
  share: 0.5
