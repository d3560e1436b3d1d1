dynamics:
  _target_: dynamics.Dynamics
  weight: 1.0
