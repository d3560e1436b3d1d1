# @package _global_
defaults: [common, _self_]
steps: 1000000
algo:
  mistake_gap: ${deeprl.factored:null,0.05}
  trace_decay: 0.65
  lr: 5.0e-4
  batch_size: 64
  epochs: 2
  policy: # plain ε-greedy
    end: 0.005
    longest: 1
    spread: 0.0
    clues: 0
    decay_steps: ${deeprl.share:0.1}
