# @package _global_
defaults:
  - /algo/encoder: tiles
  - common
