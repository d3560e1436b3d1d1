# @package _global_
defaults: [image, _self_]
algo:
  scale_rewards: false # they are clipped
  learner:
    max_grad_norm: 10.0
