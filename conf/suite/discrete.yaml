# @package _global_
suite: discrete
eval:
  max_steps: 1000 # for every algorithm alike; a policy that is stuck here stays stuck
