# The recommended DQN: n-step returns, a dueling head, LayerNorm, scaled inputs and rewards, and a
# falling learning rate. preset/dqn/ has the recipe for each kind of observation.
defaults:
  - /preset/q_agent
  - head: dueling
  - loss: td
  - optimizer: adam
  - policy: epsilon_greedy
  - replay: uniform
  - /preset/dqn: ${suite}
  - optional /tuning/dqn: ${env}
  - _self_
