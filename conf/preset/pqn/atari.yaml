# @package _global_
defaults: [image, _self_]
algo:
  scale_rewards: false # they are clipped
  policy: {end: 0.005, longest: 1, spread: 0.0} # plain ε-greedy
  learner:
    max_grad_norm: 10.0
