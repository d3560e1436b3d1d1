format_version: 1
algo:
  policy:
    _target_: deeprl.policies.EpsilonGreedy
    start: 1.0
    end: 0.1
    decay_steps: 25
  lr: 1.0
  lr_power: 0.8
  gamma: 0.99
  initial_q: 0.0
  bins: 10
  low: null
  high: null
  _target_: deeprl.agents.MonteCarlo
  name: monte_carlo
env:
  name: taxi
  id: Taxi-v4
  kwargs: {}
  num_envs: 1
  clip_rewards: true
  life_loss_terminates: false
  path: null
suite: discrete
steps: 50
seed: 0
device: cpu
precision: float32
threads: 1
run_dir: monte_carlo
init_from: null
eval:
  episodes: 2
  every: null
  epsilon: 0.0
  max_steps: 1000
checkpoint:
  every: 500000
  keep_replay: true
log:
  every: 100000
  quiet: true
files:
- algo/policy/epsilon_greedy
- preset/step_size
- preset/tabular/discrete
- tuning/tabular/taxi
- algo/monte_carlo
- suite/discrete
- env/taxi
