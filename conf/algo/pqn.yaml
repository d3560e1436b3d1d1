# Q(λ) on parallel rollouts, with no replay and no target network.
defaults:
  - head: dueling
  - loss: returns
  - optimizer: adam
  - policy: lasting
  - addons: []
  - /preset/evaluation
  - /preset/pqn: ${suite}
  - optional /budget/pqn: ${env}
  - optional /tuning/pqn: ${env}
  - _self_
