# @package _global_
defaults:
  - /algo/encoder: mixed
  - pixels
