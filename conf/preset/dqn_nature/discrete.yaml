# @package _global_
# No settings are published for numbered states, so these are chosen to find the true values.
defaults: [vector, _self_]
algo:
  scale_rewards: true
  loss:
    huber: false
  learner:
    max_grad_norm: null
    final_lr_share: 0.0
