# @package _global_
# The skeleton of every agent that learns Q-values by gradient steps.
algo:
  _target_: deeprl.agents.QAgent
  gamma: ${deeprl.gamma:0.99}
  lr: 1.0e-3
  warmup_steps: 1000
  batch_size: 128
  update_every: 32
  gradient_steps: 1
  scale_rewards: false
  network:
    _target_: deeprl.networks.QNetwork
    noise: 0.0 # σ₀ of noisy layers
  learner:
    _target_: deeprl.learners.Learner
    target_period: null
    target_mix: 1.0 # below 1, a soft update
    max_grad_norm: null
    final_lr_share: 1.0
