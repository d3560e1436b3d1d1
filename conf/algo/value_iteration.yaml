defaults:
  - /preset/planner: ${suite}
  - optional /tuning/planner: ${env}
  - _self_
_target_: deeprl.agents.ValueIteration
sweeps: null # null runs to convergence
