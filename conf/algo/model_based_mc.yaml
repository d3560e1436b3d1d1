# Count transitions and rewards, then plan on the counts.
defaults:
  - policy: epsilon_greedy
  - /preset/tabular: ${suite}
  - optional /tuning/tabular: ${env}
  - _self_
_target_: deeprl.agents.ModelBasedMonteCarlo
plan_every: ${deeprl.share:0.05}
sweeps: 2000
