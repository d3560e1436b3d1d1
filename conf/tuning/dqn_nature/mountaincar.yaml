# @package _global_
steps: 120000
algo:
  gamma: 0.98
  lr: 4.0e-3
  warmup_steps: 1000
  update_every: 16
  gradient_steps: 8
  replay:
    capacity: 10000
  policy:
    end: 0.07
    decay_steps: ${deeprl.share:0.2}
  learner:
    target_period: 600
