# @package _global_
steps: 1000
algo:
  policy:
    start: 0.1
