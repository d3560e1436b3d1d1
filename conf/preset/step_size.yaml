# @package _global_
# The Nth update of a state and action has the step size lr / N^lr_power.
algo:
  lr: 1.0
  lr_power: 0.5
