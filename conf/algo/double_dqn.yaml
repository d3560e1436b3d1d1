# dqn, with the next action chosen by the online network.
defaults:
  - dqn
  - _self_
loss:
  double: true
