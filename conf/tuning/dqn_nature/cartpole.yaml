# @package _global_
steps: 50000
algo:
  lr: 2.3e-3
  warmup_steps: 1000
  batch_size: 64
  update_every: 256
  gradient_steps: 128
  replay:
    capacity: 100000
  policy:
    end: 0.04
    decay_steps: ${deeprl.share:0.16}
  learner:
    target_period: 10
