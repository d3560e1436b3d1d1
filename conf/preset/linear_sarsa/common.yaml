# @package _global_
device: cpu
steps: 200000
algo:
  _target_: deeprl.agents.LinearSarsa
  gamma: ${deeprl.gamma:0.99}
  lr: 0.3
  final_lr_share: 0.0
  trace_decay: 0.9 # λ
  policy:
    start: 0.2
    end: 0.0
    decay_steps: ${deeprl.share:0.8}
