# The baseline that learns nothing.
defaults:
  - /preset/random
  - _self_
_target_: deeprl.agents.RandomAgent
