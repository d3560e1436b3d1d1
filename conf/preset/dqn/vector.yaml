# @package _global_
defaults:
  - /algo/encoder: mlp
  - _self_
steps: 300000
env:
  num_envs: ${recipe.vector.num_envs}
algo:
  lr: ${recipe.vector.lr}
  warmup_steps: ${deeprl.min:1000,${deeprl.share:0.1}}
  update_every: ${recipe.vector.update_every}
  scale_rewards: true
  # Less would mostly cut returns at the network's own noise. One-step returns diverge on factored actions.
  mistake_gap: ${deeprl.factored:null,0.15}
  loss:
    cautious: true
  replay:
    n_step: 8
  learner:
    target_period: ${recipe.vector.target_period}
    final_lr_share: 0.3
    averaged_share: 0.15
