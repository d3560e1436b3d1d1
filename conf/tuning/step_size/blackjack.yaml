# @package _global_
algo:
  lr_power: 0.9 # games are short and noisy, so average almost evenly
