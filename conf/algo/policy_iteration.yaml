# Plan on the true model, by evaluating and improving a policy.
defaults:
  - /preset/planner: ${suite}
  - optional /tuning/planner: ${env}
  - _self_
_target_: deeprl.agents.PolicyIteration
