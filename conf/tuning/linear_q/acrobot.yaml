# @package _global_
# These features fit the values only roughly, so lean on long, recent returns over bootstrapping.
steps: 300000
algo:
  gamma: 0.995
  lr: 5.0e-4
  replay:
    capacity: 50000
    n_step: 40
  policy:
    decay_steps: 5000
