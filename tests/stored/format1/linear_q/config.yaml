format_version: 1
algo:
  _target_: deeprl.agents.QAgent
  gamma: 0.99
  lr: 0.05
  warmup_steps: 100
  batch_size: 128
  update_every: 32
  gradient_steps: 1
  scale_rewards: true
  network:
    _target_: deeprl.networks.QNetwork
  learner:
    _target_: deeprl.learners.Learner
    target_period: 800
    max_grad_norm: null
    final_lr_share: 0.0
  head:
    _target_: deeprl.networks.LinearHead
    _partial_: true
    bias: false
    init_scale: 0.0
  loss:
    _target_: deeprl.losses.TDLoss
    double: false
    huber: false
  optimizer:
    _target_: torch.optim.SGD
    _partial_: true
    momentum: 0.0
  policy:
    _target_: deeprl.policies.EpsilonGreedy
    start: 1.0
    end: 0.02
    decay_steps: 30
  replay:
    _target_: deeprl.replay.ReplayBuffer
    capacity: 200
    n_step: 1
    sampler:
      _target_: deeprl.replay.UniformSampler
  encoder:
    _target_: deeprl.networks.OneHot
  name: linear_q
env:
  name: taxi
  id: Taxi-v4
  kwargs: {}
  num_envs: 2
  clip_rewards: true
  life_loss_terminates: false
  path: null
suite: discrete
steps: 200
seed: 0
device: cpu
precision: float32
threads: 1
run_dir: linear_q
init_from: null
eval:
  episodes: 2
  every: null
  epsilon: 0.0
  max_steps: 10000
checkpoint:
  every: 100000
  keep_replay: true
log:
  every: 100000
  quiet: true
files:
- preset/q_agent
- algo/head/linear
- algo/loss/td
- algo/optimizer/sgd
- algo/policy/epsilon_greedy
- algo/replay/uniform
- algo/encoder/one_hot
- preset/linear_q/common
- preset/linear_q/discrete
- algo/linear_q
- suite/discrete
- env/taxi
