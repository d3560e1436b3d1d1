# dqn, with a network for any quantile of the return.
defaults:
  - dqn
  - _self_
  - override head: implicit_quantile
  - override loss: quantile
