# Transitions with large errors come more often; otherwise as uniform.
defaults: [uniform, _self_]
sampler:
  _target_: deeprl.replay.PrioritizedSampler
  alpha: 0.5
  beta: 0.4
  floor: 1.0e-6
