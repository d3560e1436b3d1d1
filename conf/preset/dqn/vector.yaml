# @package _global_
defaults:
  - /algo/encoder: mlp
  - _self_
steps: 300000
env:
  num_envs: 32
algo:
  # A short run has few updates, so each goes further, looks further ahead, and is on recent play.
  lr: ${deeprl.beyond:1e5,2.0e-3,5.0e-3}
  scale_rewards: true
  replay:
    n_step: ${deeprl.beyond:1e5,5,16}
    capacity: ${deeprl.max:${deeprl.min:${steps},${deeprl.beyond:1e5,1000000,${deeprl.max:20000,${deeprl.share:0.4}}},${deeprl.fit:7.1e9}},${env.num_envs}}
  policy:
    end: ${deeprl.beyond:1e5,0.02,0.05}
  learner:
    target_period: ${deeprl.min:1600,${deeprl.max:160,${deeprl.share:0.0054}}}
    final_lr_share: 0.0
