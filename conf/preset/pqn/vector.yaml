# @package _global_
defaults:
  - /algo/encoder: mlp
  - common
