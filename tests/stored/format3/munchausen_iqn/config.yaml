format_version: 3
algo:
  _target_: deeprl.agents.QAgent
  gamma: 0.997
  lr: 0.0045
  warmup_steps: 100
  batch_size: 128
  update_every: 64
  gradient_steps: 1
  scale_rewards: true
  mistake_gap: null
  network:
    _target_: deeprl.networks.QNetwork
    noise: 0.0
  learner:
    _target_: deeprl.learners.Learner
    target_period: 400
    target_mix: 1.0
    max_grad_norm: null
    final_lr_share: 0.03
  head:
    _target_: deeprl.networks.ImplicitQuantileHead
    _partial_: true
    samples: 8
    quantiles: 32
    cosines: 64
    dueling: true
    init_scale: 0.1
  loss:
    _target_: deeprl.losses.QuantileLoss
    double: false
    kappa: 0.1
    targets:
      _target_: deeprl.losses.Munchausen
      alpha: 0.9
      temperature: 0.03
      clip: 1.0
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
    end: 0.08
    decay_steps: 86
  replay:
    _target_: deeprl.replay.ReplayBuffer
    capacity: 32000
    n_step: 32
    final_n_step: null
    decay_steps: 256
    sampler:
      _target_: deeprl.replay.UniformSampler
  encoder:
    _target_: deeprl.networks.MLP
    widths:
    - 8
    layer_norm: true
    normalize: true
  name: iqn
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
  action_bins: null
  masks: auto
  single_copy: auto
  workers: 0
suite: vector
steps: 320
seed: 0
device: cpu
precision: float32
threads: 1
graphs: true
run_dir: munchausen_iqn
init_from: null
eval:
  episodes: 2
  every: null
  epsilon: 0.0
  max_steps: 10000
  env:
    id: null
    kwargs: {}
checkpoint:
  every: 100000
  keep_replay: true
  seconds: 120.0
log:
  every: 100000
  quiet: true
  clip: false
files:
- preset/q_agent
- algo/head/implicit_quantile
- algo/loss/quantile
- algo/targets/munchausen
- algo/optimizer/adam
- algo/policy/epsilon_greedy
- algo/replay/uniform
- algo/encoder/mlp
- preset/dqn/vector
- tuning/dqn/cartpole
- algo/dqn
- algo/iqn
- suite/vector
- env/cartpole
overrides:
- device=cpu
- threads=1
- log.quiet=true
- log.clip=false
- log.every=100000
- eval.every=null
- eval.episodes=2
- steps=320
- env.num_envs=4
- algo.warmup_steps=100
- algo.encoder.widths=[8]
- algo=iqn
- algo/targets=munchausen
- env=cartpole
