# dqn, with fixed quantiles of the return.
defaults:
  - dqn
  - _self_
  - override head: quantile
  - override loss: quantile
