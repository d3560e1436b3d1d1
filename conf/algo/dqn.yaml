# The recommended DQN, with n-step returns, a dueling head and LayerNorm.
# preset/dqn/ has its settings for each kind of observation, and recipes/ those for each budget.
defaults:
  - /preset/q_agent
  - head: dueling
  - loss: td
  - targets: greedy
  - optimizer: adam
  - policy: lasting
  - addons: []
  - replay: auto
  - /preset/evaluation
  - /preset/dqn: ${suite}
  - optional /budget/dqn: ${env}
  - optional /tuning/dqn: ${env}
  - optional /preset/replay: ${algo/replay}
  - _self_
