# The plain baseline of Mnih et al. 2015, with Adam and the RL Zoo's settings.
defaults:
  - /preset/q_agent
  - head: linear
  - loss: td
  - targets: greedy
  - optimizer: adam
  - policy: epsilon_greedy
  - addons: []
  - replay: uniform
  - /preset/dqn_nature: ${suite}
  - optional /tuning/dqn_nature: ${env}
  - optional /preset/replay: ${algo/replay}
  - _self_
