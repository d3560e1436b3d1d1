format_version: 1
algo:
  _target_: deeprl.agents.QAgent
  gamma: 0.99
  lr: 0.003
  warmup_steps: 100
  batch_size: 128
  update_every: 32
  gradient_steps: 1
  scale_rewards: true
  network:
    _target_: deeprl.networks.QNetwork
    noise: 0.0
  learner:
    _target_: deeprl.learners.Learner
    target_period: 800
    target_mix: 1.0
    max_grad_norm: null
    final_lr_share: 0.0
    decay_share: 1.0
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
    _target_: deeprl.learners.Adam
    _partial_: true
    betas:
    - 0.9
    - 0.999
    eps: 1.0e-08
    weight_decay: 0.0
  policy:
    _target_: deeprl.policies.EpsilonGreedy
    start: 1.0
    end: 0.02
    decay_steps: 48
  replay:
    _target_: null
    n_step: 8
  encoder:
    _target_: deeprl.networks.Fourier
    order: 1
    max_features: 1024
    low: null
    high: null
  name: linear_q
env:
  name: cartpole
  id: CartPole-v1
  kwargs: {}
  num_envs: 4
  clip_rewards: true
  life_loss_terminates: false
  path: null
  wrappers: []
  frame_stack: null
  action_bins: 3
  workers: 0
suite: vector
steps: 320
seed: 0
device: cpu
precision: float32
threads: 1
graphs: true
run_dir: linear_q_without_replay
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
  clip: false
files:
- preset/q_agent
- algo/head/linear
- algo/loss/td
- algo/targets/greedy
- algo/optimizer/adam
- algo/policy/epsilon_greedy
- algo/replay/none
- algo/encoder/fourier
- preset/linear_q/common
- preset/linear_q/vector
- algo/linear_q
- suite/vector
- env/cartpole
overrides:
- algo=linear_q
- env=cartpole
- algo/replay=none
- algo.encoder.order=1
- env.num_envs=4
- algo.warmup_steps=100
- device=cpu
- threads=1
- log.quiet=true
- log.clip=false
- log.every=100000
- eval.every=null
- eval.episodes=2
- steps=320
