# Transitions with large errors come more often; otherwise as uniform.
defaults: [uniform, _self_]
sampler:
  _target_: deeprl.replay.PrioritizedSampler
  # A short Atari run sees few rewards, and must dwell on them.
  alpha: ${deeprl.on:atari,${deeprl.beyond:1e6,0.5,0.7},0.5}
  beta: ${deeprl.on:atari,${deeprl.beyond:1e6,0.4,0.3},0.4}
  final_beta: ${deeprl.on:atari,${deeprl.beyond:1e6,1.0,0.3},1.0}
  floor: 1.0e-6
