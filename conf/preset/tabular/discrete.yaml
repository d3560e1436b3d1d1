# @package _global_
device: cpu
steps: 200000
algo:
  gamma: ${deeprl.gamma:0.99}
  initial_q: 0.0
  bins: 10 # for Box observations, with their ranges
  low: null
  high: null
  policy:
    end: 0.1
    decay_steps: ${deeprl.share:0.5}
eval:
  episodes: 100
checkpoint:
  every: 500000
