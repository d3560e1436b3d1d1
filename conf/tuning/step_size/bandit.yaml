# @package _global_
algo:
  lr_power: 1.0 # sample averages
