# Q(λ) on parallel rollouts, with no replay and no target network.
defaults:
  - head: dueling
  - loss: returns
  - optimizer: adam
  - policy: epsilon_greedy
  - addons: []
  - /preset/pqn: ${suite}
  - optional /tuning/pqn: ${env}
  - _self_
