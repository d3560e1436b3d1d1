# @package _global_
steps: 50000
algo:
  gamma: 0.997 # the cart drifts off the track only slowly
  lr: 3.0e-3
  encoder:
    widths: [64, 64]
  replay:
    n_step: 8
  optimizer:
    weight_decay: 0.3
  policy:
    end: 0.05
  learner:
    target_period: 400
