# @package _global_
defaults:
  - /algo/encoder: mlp
  - common
  - _self_
algo:
  lr: 2.0e-3
  policy: # with no replay, only fresh exploration keeps the other actions' values right
    end: 0.05
    decay_steps: ${deeprl.share:0.3}
