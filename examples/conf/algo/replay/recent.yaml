defaults: [uniform, _self_]
sampler:
  _target_: recent.RecentSampler
