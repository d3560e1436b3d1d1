# @package _global_
defaults:
  - /algo/encoder: fourier
  - common
