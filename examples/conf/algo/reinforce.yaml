# @package _global_
# REINFORCE with a learnt baseline.
device: cpu
steps: 200000
env:
  num_envs: 16
algo:
  _target_: reinforce.Reinforce
  gamma: 0.99
  lr: 3.0e-3
