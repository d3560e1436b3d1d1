format_version: 1
algo:
  policy:
    _target_: deeprl.policies.EpsilonGreedy
    start: 0.2
    end: 0.0
    decay_steps: 80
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
suite: vector
steps: 100
seed: 0
device: cpu
precision: float32
threads: 1
run_dir: linear_sarsa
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
- algo/policy/epsilon_greedy
- algo/encoder/fourier
- preset/linear_sarsa/common
- preset/linear_sarsa/vector
- algo/linear_sarsa
- suite/vector
- env/cartpole
