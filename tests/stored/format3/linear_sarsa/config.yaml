format_version: 3
algo:
  policy:
    _target_: deeprl.policies.EpsilonGreedy
    start: 0.2
    end: 0.0
    decay_steps: 256
  encoder:
    _target_: deeprl.networks.Fourier
    order: 1
    max_features: 1024
    low: null
    high: null
  _target_: deeprl.agents.LinearSarsa
  gamma: 0.99
  lr: 0.3
  final_lr_share: 0.0
  trace_decay: 0.9
  name: linear_sarsa
env:
  name: cartpole
  id: CartPole-v1
  kwargs: {}
  num_envs: 1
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
run_dir: linear_sarsa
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
- algo/policy/epsilon_greedy
- algo/encoder/fourier
- preset/linear_sarsa/common
- preset/linear_sarsa/vector
- algo/linear_sarsa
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
- algo=linear_sarsa
- env=cartpole
- algo/encoder=fourier
- algo.encoder.order=1
