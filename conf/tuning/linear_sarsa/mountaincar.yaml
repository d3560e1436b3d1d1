# @package _global_
# Every reward is negative, so starting from Q = 0 is optimistic and explores by itself.
algo:
  lr: 0.5
  policy:
    start: 0.0
