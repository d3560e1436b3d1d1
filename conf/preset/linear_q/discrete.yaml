# @package _global_
defaults:
  - /algo/encoder: one_hot
  - common
  - _self_
algo:
  lr: 0.2
  replay:
    n_step: 1
