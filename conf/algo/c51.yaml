# dqn, with a categorical distribution of returns.
defaults:
  - dqn
  - _self_
  - override head: categorical
  - override loss: categorical
