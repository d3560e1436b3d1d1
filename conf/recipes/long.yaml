# An update every 32 steps, since fresh play now teaches more for its time than replaying does.
vector:
  num_envs: 32
  update_every: 32
  lr: 1.5e-3
  target_period: 1600
pixels:
  update_every: 32
  batch_size: 128
  target_period: 4000
  final_n_step: 2
  replay_share: 0.1
  decay_share: 0.03
  filters: [32, 48, 48]
atari:
  gamma: 0.99
  n_step: 6
  target_period: 4000
  replay_share: 0.1
  first_capacity: null
  decay_share: 0.03
  priorities: {alpha: 0.5, beta: 0.4, final_beta: 1.0}
