# The recommended DQN, with n-step returns, a dueling head and LayerNorm.
# preset/dqn/ has the recipe for each kind of observation.
defaults:
  - /preset/q_agent
  - head: dueling
  - loss: td
  - targets: greedy
  - optimizer: adam
  - policy: epsilon_greedy
  - addons: []
  - replay: auto
  - /preset/dqn: ${suite}
  - optional /tuning/dqn: ${env}
  - optional /preset/replay: ${algo/replay}
  - _self_
