# @package _global_
steps: 200000
env:
  num_envs: 32
algo:
  lr: ${deeprl.beyond:3e6,2.5e-4,7.0e-4}
  warmup_steps: ${deeprl.min:4000,${deeprl.share:0.2}}
  # In a long run, fresh play teaches more for its time than replaying does.
  batch_size: ${deeprl.beyond:1e6,128,64}
  update_every: ${deeprl.beyond:1e6,32,8}
  scale_rewards: true
  replay:
    n_step: 6
    final_n_step: ${deeprl.beyond:1e6,2,null}
    # Old play by a much worse policy holds learning back.
    capacity: ${deeprl.min:${deeprl.max:${deeprl.share:${deeprl.beyond:1e6,0.1,0.15}},30000},1000000,${deeprl.fit:7.1e9}}
  policy:
    end: 0.005
    decay_steps: ${deeprl.share:${deeprl.beyond:1e6,0.03,0.1}}
  optimizer:
    eps: 1.0e-6
    weight_decay: 0.1
  learner:
    target_period: ${deeprl.beyond:3e6,8000,${deeprl.beyond:1e6,4000,2000}}
    final_lr_share: 0.05
