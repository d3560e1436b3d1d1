# @package _global_
defaults:
  - /algo/encoder: mlp
  - common
  - _self_
algo:
  lr: 2.0e-3
  mistake_gap: ${deeprl.factored:null,0.3} # less would mostly cut returns at the network's own noise
  policy: # with no replay, only fresh exploration keeps the other actions' values right
    end: 0.2
    spread: 1.0
    decay_steps: ${deeprl.share:0.3}
