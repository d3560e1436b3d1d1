# @package _global_
steps: 150000
env:
  num_envs: 32
algo:
  lr: 3.0e-3
  scale_rewards: true
  head:
    bias: false
    init_scale: 0.0
  replay:
    n_step: 8
  learner:
    target_period: 800
    final_lr_share: 0.0
    stretch_beyond: 0.0 # small weights must reach large values
