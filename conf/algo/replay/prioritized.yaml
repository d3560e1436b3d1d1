# Transitions with large errors come more often; otherwise as uniform.
defaults: [uniform, _self_]
sampler:
  _target_: deeprl.replay.PrioritizedSampler
  alpha: ${deeprl.on:atari,${recipe.atari.priorities.alpha},0.5}
  beta: ${deeprl.on:atari,${recipe.atari.priorities.beta},0.4}
  final_beta: ${deeprl.on:atari,${recipe.atari.priorities.final_beta},1.0}
  floor: 1.0e-6
