# @package _global_
steps: 500000
algo:
  gamma: 0.995
  learner:
    target_period: 800
