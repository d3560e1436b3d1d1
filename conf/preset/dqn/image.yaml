# @package _global_
defaults:
  - /algo/encoder: compact_cnn
  - _self_
steps: 200000
env:
  num_envs: 16
algo:
  lr: 1.0e-3
  warmup_steps: ${deeprl.min:4000,${deeprl.share:0.2}}
  batch_size: 64
  update_every: 8
  scale_rewards: true
  replay:
    n_step: 5
  policy:
    end: 0.005
    decay_steps: ${deeprl.share:0.2}
  optimizer:
    eps: 1.0e-6
  learner:
    target_period: 2000
    final_lr_share: 0.05
