# @package _global_
defaults: [image, _self_]
steps: 400000 # in half as many, some seeds of Pong find no winning stroke
algo:
  scale_rewards: false # they are clipped
  mistake_gap: null # so no trap is deep
  gamma: ${recipe.atari.gamma}
  replay:
    n_step: ${recipe.atari.n_step}
    first_capacity: ${recipe.atari.first_capacity}
    capacity: ${deeprl.min:${deeprl.max:${deeprl.share:${recipe.atari.replay_share}},30000},1000000,${deeprl.fit:7.1e9}}
  loss:
    cautious: false
  policy:
    clues: 0
    decay_steps: ${deeprl.share:${recipe.atari.decay_share}}
  learner:
    averaged_share: 0.0
    target_period: ${recipe.atari.target_period}
