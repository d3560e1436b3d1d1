# @package _global_
defaults:
  - /algo/encoder: one_hot
  - common
  - _self_
algo:
  lr: 5.0e-2
  replay:
    n_step: 1
