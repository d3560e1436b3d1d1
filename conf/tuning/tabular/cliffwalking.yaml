# @package _global_
# The book's setting: no discount, and ε = 0.1 throughout.
algo:
  gamma: 1.0
  policy:
    start: 0.1
