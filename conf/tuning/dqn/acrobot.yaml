# @package _global_
steps: 200000
algo:
  gamma: 0.997 # values keep falling for longer, so untried states keep looking better
  lr: 3.0e-3
  encoder:
    widths: [64, 64]
  replay:
    n_step: 8
    capacity: 100000
  learner:
    target_period: 800
