# @package _global_
# The skeleton of every agent that learns Q-values by gradient steps.
algo:
  _target_: deeprl.agents.QAgent
  gamma: ${deeprl.gamma:0.99} # the discount
  lr: 1.0e-3 # the learning rate
  warmup_steps: 1000 # random play before learning starts
  batch_size: 128 # transitions in a batch
  update_every: 32 # steps between rounds of learning
  gradient_steps: 1 # batches in a round
  scale_rewards: false # learn values of any size, in a unit that fits the rewards
  mistake_gap: 0.05 # n-step returns stop before an action this far below the best; null never stops
  network:
    _target_: deeprl.networks.QNetwork
    noise: 0.0 # σ₀ of noisy layers
  learner:
    _target_: deeprl.learners.Learner
    target_period: null # steps between moves of the target network; null for no such network
    target_mix: 1.0 # below 1, a soft update
    max_grad_norm: null # gradient clipping
    final_lr_share: 1.0 # the share of lr that is left at the end
    averaged_share: 0.0 # the share of the steps so far over which the agent's weights are averaged
