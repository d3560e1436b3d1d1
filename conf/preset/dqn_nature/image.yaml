# @package _global_
defaults:
  - /algo/encoder: nature_cnn
  - pixels
