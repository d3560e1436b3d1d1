# @package _global_
defaults:
  - /algo/encoder: compact_cnn
  - pixels
  - _self_
algo:
  encoder:
    filters: ${recipe.pixels.filters}
    width: ${recipe.pixels.width}
