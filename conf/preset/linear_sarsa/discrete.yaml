# @package _global_
defaults:
  - /algo/encoder: one_hot
  - common
