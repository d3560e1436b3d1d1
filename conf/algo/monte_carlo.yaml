# A table of first-visit returns.
defaults:
  - policy: epsilon_greedy
  - /preset/step_size
  - /preset/tabular: ${suite}
  - optional /tuning/tabular: ${env}
  - optional /tuning/step_size: ${env}
  - _self_
_target_: deeprl.agents.MonteCarlo
lr_power: 0.8 # whole returns are noisy
