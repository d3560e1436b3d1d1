# @package _global_
steps: 150000
env:
  num_envs: 16
algo:
  update_every: 512
  encoder:
    widths: [64, 64]
  policy:
    end: 0.2 # with no replay, only fresh mistakes show which actions are bad
