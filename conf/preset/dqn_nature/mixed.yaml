# @package _global_
defaults:
  - /algo/encoder: mixed
  - pixels
  - _self_
algo:
  encoder:
    image:
      _target_: deeprl.networks.NatureCNN
    width: 512
    layer_norm: false
    normalize: false
