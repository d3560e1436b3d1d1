# @package _global_
# Without replay, each step is one update on that step alone.
algo:
  replay: null
  batch_size: null
  update_every: null
  gradient_steps: null
