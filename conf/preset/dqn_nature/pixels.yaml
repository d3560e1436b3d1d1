# @package _global_
# The RL Zoo's Atari settings.
steps: 10000000
env:
  num_envs: 4
algo:
  lr: 1.0e-4
  warmup_steps: ${deeprl.min:100000,${deeprl.share:0.1}}
  batch_size: 32
  update_every: 4
  loss:
    huber: true
  replay:
    capacity: ${deeprl.min:100000,${deeprl.fit:7.1e9}}
  policy:
    end: 0.01
    decay_steps: ${deeprl.share:0.1}
  learner:
    target_period: 1000
    max_grad_norm: 10.0
