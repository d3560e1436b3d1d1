# @package _global_
device: cpu
steps: 0 # a planner reads the model, and plays only to be evaluated
algo:
  gamma: ${deeprl.gamma:0.99}
eval:
  episodes: 100
  every: null
