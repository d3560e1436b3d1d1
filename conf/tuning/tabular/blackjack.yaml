# @package _global_
steps: 500000
algo:
  gamma: 1.0
  policy:
    end: 0.3
eval:
  episodes: 5000
