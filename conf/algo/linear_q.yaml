# Q(s, a) = w · φ(s, a) over fixed features, through the same policy and learner as DQN.
defaults:
  - /preset/q_agent
  - head: linear
  - loss: td
  - targets: greedy
  - optimizer: adam
  - policy: epsilon_greedy
  - addons: []
  - replay: uniform
  - /preset/linear_q: ${suite}
  - optional /tuning/linear_q: ${env}
  - optional /preset/replay: ${algo/replay}
  - _self_
