# For dear steps: an update every 2 on vectors, and every 4 on images.
vector:
  num_envs: 4
  update_every: 2
  target_period: 50
pixels:
  num_envs: 8
  update_every: 4
  target_period: 200
atari:
  target_period: 200
rollout:
  num_envs: 4
  update_every: 128
  epochs: 16
eval:
  episodes: 10
  share: 0.5
