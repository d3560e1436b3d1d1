# @package _global_
steps: 300000
env:
  num_envs: ${recipe.rollout.num_envs}
algo:
  _target_: deeprl.agents.RolloutAgent
  gamma: ${deeprl.gamma:0.99}
  trace_decay: 0.9 # λ
  lr: 1.0e-3
  warmup_steps: 0
  batch_size: 128
  update_every: ${recipe.rollout.update_every} # the rollout, summed over environments
  epochs: ${recipe.rollout.epochs} # passes over each rollout
  scale_rewards: true
  mistake_gap: 0.05 # λ-returns stop before an action this far below the best; null never stops
  network:
    _target_: deeprl.networks.QNetwork
    noise: 0.0
  learner:
    _target_: deeprl.learners.Learner
    max_grad_norm: null # clipping would hide rare disasters
    final_lr_share: 0.0
