# @package _global_
defaults:
  - /algo/encoder: compact_cnn
  - pixels
