# @package _global_
defaults:
  - /algo/encoder: mlp
  - common
  - _self_
algo:
  policy: # with no replay, only fresh exploration keeps the other actions' values right
    end: 0.1
    decay_steps: ${deeprl.share:0.3}
