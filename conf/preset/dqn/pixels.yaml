# @package _global_
steps: 200000
env:
  num_envs: 32
algo:
  mistake_gap: ${deeprl.factored:null,0.05}
  lr: ${recipe.pixels.lr}
  warmup_steps: ${deeprl.min:4000,${deeprl.share:0.2}}
  batch_size: ${recipe.pixels.batch_size}
  update_every: ${recipe.pixels.update_every}
  scale_rewards: true
  loss:
    cautious: true
  replay:
    n_step: 6
    final_n_step: ${recipe.pixels.final_n_step}
    # Old play by a much worse policy holds learning back.
    capacity: ${deeprl.min:${deeprl.max:${deeprl.share:${recipe.pixels.replay_share}},30000},1000000,${deeprl.fit:7.1e9}}
  policy: # no holding, and one ε
    end: 0.005
    longest: 1
    spread: 0.0
    decay_steps: ${deeprl.share:${recipe.pixels.decay_share}}
  optimizer:
    eps: 1.0e-6
    weight_decay: 0.1
  learner:
    target_period: ${recipe.pixels.target_period}
    final_lr_share: 0.05
    averaged_share: 0.15
