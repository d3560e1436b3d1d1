# @package _global_
# These features fit the values only roughly, so spend them on the greedy policy's own recent
# states, and lean on long returns over bootstrapping.
steps: 300000
algo:
  gamma: 0.995
  lr: 5.0e-4
  mistake_gap: null
  replay:
    capacity: 8000
    n_step: 20
  policy:
    end: 0.0
    decay_steps: 5000
