# @package _global_
# Every reward is negative, so untried states look best and the greedy policy explores by itself.
algo:
  gamma: 0.997
  lr: 1.0e-3
  mistake_gap: null # no single action is a trap here, and the goal is far away
  encoder:
    widths: [64, 64]
  replay:
    n_step: 8
    capacity: 90000
  policy:
    decay_steps: 3000
