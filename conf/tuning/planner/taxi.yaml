# @package _global_
algo:
  gamma: 1.0
