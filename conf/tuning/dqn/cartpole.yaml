# @package _global_
steps: 64000
algo:
  lr: 3.0e-3
  encoder:
    widths: [64, 64]
  replay:
    n_step: 8
  learner:
    target_period: 800
