# Tabular Q-learning.
defaults:
  - policy: epsilon_greedy
  - /preset/step_size
  - /preset/tabular: ${suite}
  - optional /tuning/tabular: ${env}
  - optional /tuning/step_size: ${env}
  - _self_
_target_: deeprl.agents.QLearning
