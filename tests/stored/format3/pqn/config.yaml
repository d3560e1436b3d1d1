format_version: 3
algo:
  head:
    _target_: deeprl.networks.DuelingHead
    _partial_: true
    init_scale: 0.1
  loss:
    _target_: deeprl.losses.ReturnLoss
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
    end: 0.2
    decay_steps: 96
  encoder:
    _target_: deeprl.networks.MLP
    widths:
    - 8
    layer_norm: true
    normalize: true
  _target_: deeprl.agents.RolloutAgent
  gamma: 0.99
  trace_decay: 0.9
  lr: 0.002
  warmup_steps: 100
  batch_size: 32
  update_every: 64
  epochs: 4
  scale_rewards: true
  mistake_gap: 0.05
  network:
    _target_: deeprl.networks.QNetwork
    noise: 0.0
  learner:
    _target_: deeprl.learners.Learner
    max_grad_norm: 10.0
    final_lr_share: 0.0
  name: pqn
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
run_dir: pqn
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
- algo/head/dueling
- algo/loss/returns
- algo/optimizer/adam
- algo/policy/epsilon_greedy
- algo/encoder/mlp
- preset/pqn/common
- preset/pqn/vector
- tuning/pqn/cartpole
- algo/pqn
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
- algo=pqn
- env=cartpole
- algo.update_every=64
- algo.batch_size=32
