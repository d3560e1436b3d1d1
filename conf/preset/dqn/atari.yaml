# @package _global_
defaults: [image, _self_]
steps: 400000 # in half as many, some seeds of Pong find no winning stroke
algo:
  scale_rewards: false # they are clipped
  mistake_gap: null # so no trap is deep
  # A short run has time to learn only what pays soon, and must pass rewards back quickly.
  gamma: ${deeprl.beyond:1e6,0.99,0.97}
  replay:
    n_step: ${deeprl.beyond:1e6,6,10}
    first_capacity: ${deeprl.beyond:1e6,null,4000}
    capacity: ${deeprl.min:${deeprl.max:${deeprl.share:${deeprl.beyond:1e6,0.1,0.2}},30000},1000000,${deeprl.fit:7.1e9}}
  policy:
    decay_steps: ${deeprl.share:${deeprl.beyond:1e6,0.03,0.06}}
  learner:
    target_period: ${deeprl.beyond:3e6,8000,${deeprl.beyond:1e6,4000,1000}}
