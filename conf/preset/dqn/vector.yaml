# @package _global_
defaults:
  - /algo/encoder: mlp
  - _self_
steps: 300000
env:
  num_envs: 32
algo:
  lr: 2.0e-3
  scale_rewards: true
  replay:
    n_step: 5
  learner:
    target_period: 1600
    final_lr_share: 0.0
