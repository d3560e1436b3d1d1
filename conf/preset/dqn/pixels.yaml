# @package _global_
steps: 200000
env:
  num_envs: 32
algo:
  lr: ${deeprl.beyond:3e6,2.0e-4,${deeprl.beyond:5e5,5.0e-4,7.0e-4}}
  warmup_steps: ${deeprl.min:4000,${deeprl.share:0.2}}
  batch_size: 64
  update_every: 8
  scale_rewards: true
  replay:
    n_step: 6
    # In a short run, old play by a much worse policy holds learning back.
    capacity: ${deeprl.min:${deeprl.max:${deeprl.share:0.15},30000},1000000,${deeprl.fit:7.1e9}}
  policy:
    end: 0.005
    decay_steps: ${deeprl.share:0.1}
  optimizer:
    eps: 1.0e-6
    weight_decay: 0.1
  learner:
    target_period: ${deeprl.beyond:3e6,8000,2000}
    final_lr_share: 0.05
