# @package _global_
steps: 250000
env:
  num_envs: 16
algo:
  lr: 1.0e-3
  warmup_steps: ${deeprl.min:4000,${deeprl.share:0.2}}
  batch_size: 64
  update_every: 8
  scale_rewards: true
  replay:
    n_step: 3
    # In a short run, old play by a much worse policy holds learning back.
    capacity: ${deeprl.min:${deeprl.max:${deeprl.share:0.15},30000},1000000,${deeprl.fit:7.1e9}}
  policy:
    end: 0.005
    decay_steps: ${deeprl.share:0.1}
  optimizer:
    eps: 1.0e-6
  learner:
    target_period: 2000
    final_lr_share: 0.05
