# Plan on the true model, by Bellman backups.
defaults:
  - /preset/planner: ${suite}
  - optional /tuning/planner: ${env}
  - _self_
_target_: deeprl.agents.ValueIteration
sweeps: null # null runs to convergence
