# @package _global_
steps: 100000
algo:
  lr: 3.0e-3
  update_every: 16
  encoder:
    widths: [64, 64]
  learner:
    target_period: 800
