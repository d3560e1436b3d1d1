# @package _global_
# Every reward is negative, so starting from Q = 0 is optimistic and explores by itself.
algo:
  gamma: 1.0
  policy:
    start: 0.0
