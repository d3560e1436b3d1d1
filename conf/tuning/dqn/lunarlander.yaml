# @package _global_
steps: 400000
algo:
  gamma: 0.995
