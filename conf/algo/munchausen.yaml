# dqn, with the policy's own log-probability added to the reward.
defaults:
  - dqn
  - _self_
  - override targets: munchausen
