# True online SARSA(λ) over fixed features.
defaults:
  - policy: epsilon_greedy
  - /preset/linear_sarsa: ${suite}
  - optional /tuning/linear_sarsa: ${env}
  - _self_
