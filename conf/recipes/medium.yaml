# An update every 16 steps on vectors, and every 8 on images. Other recipes give what differs.
# The presets of dqn and pqn read these values, as in ${recipe.vector.lr}.
vector:
  num_envs: 16
  update_every: 16
  lr: 3.0e-3
  target_period: 400
pixels:
  update_every: 8
  batch_size: 64
  lr: 7.0e-4
  target_period: 2000
  final_n_step: null
  replay_share: 0.15 # of the run
  decay_share: 0.1 # of the run, for ε to fall
  filters: [16, 32, 32]
  width: 256
atari: # there is time to learn only what pays soon, and the few rewards must be dwelt on
  gamma: 0.97
  n_step: 10
  target_period: 1000
  replay_share: 0.2
  first_capacity: 4000
  decay_share: 0.06
  priorities: {alpha: 0.7, beta: 0.3, final_beta: 0.3}
rollout:
  num_envs: 32
  update_every: 1024
  epochs: 4
eval:
  episodes: 20
  share: 0.25 # of the run, between evaluations
