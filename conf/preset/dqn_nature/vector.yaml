# @package _global_
# The RL Zoo's settings for LunarLander and Acrobot.
defaults:
  - /algo/encoder: mlp
  - _self_
steps: 100000
algo:
  lr: 6.3e-4
  warmup_steps: 0
  batch_size: 128
  update_every: 4
  gradient_steps: 4
  encoder:
    widths: [256, 256]
    layer_norm: false
    normalize: false
  loss:
    huber: true
  replay:
    capacity: 50000
  policy:
    end: 0.1
    decay_steps: ${deeprl.share:0.12}
  learner:
    target_period: 250
    max_grad_norm: 10.0
