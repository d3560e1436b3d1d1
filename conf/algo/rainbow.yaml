# dqn, with C51, double targets, prioritised replay and noisy layers.
defaults:
  - dqn
  - _self_
  - override head: categorical
  - override loss: categorical
  - override replay: prioritized
loss:
  double: true
network:
  noise: 0.1
