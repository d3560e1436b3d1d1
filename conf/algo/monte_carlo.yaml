defaults:
  - policy: epsilon_greedy
  - /preset/step_size
  - /preset/tabular: ${suite}
  - optional /tuning/tabular: ${env}
  - _self_
_target_: deeprl.agents.MonteCarlo
lr: 1.0
lr_power: 0.8
