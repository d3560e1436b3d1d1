# For vectors whose steps cost next to nothing: few, large updates. auto never chooses it.
vector:
  num_envs: 32
  update_every: 32
  lr: 4.0e-3
  target_period: ${deeprl.min:1600,${deeprl.max:160,${deeprl.share:0.005}}}
