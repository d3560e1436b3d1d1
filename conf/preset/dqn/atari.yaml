# @package _global_
defaults: [image, _self_]
steps: 250000 # with fewer, some seeds of Pong end while they still lose every other point
algo:
  scale_rewards: false # they are clipped
  mistake_gap: null # so no trap is deep
  # A short run has time to learn only what pays soon, and must pass rewards back quickly.
  gamma: ${deeprl.beyond:1e6,0.99,0.97}
  replay:
    n_step: ${deeprl.beyond:1e6,6,10}
  learner:
    target_period: ${deeprl.beyond:3e6,8000,${deeprl.beyond:1e6,4000,1000}}
