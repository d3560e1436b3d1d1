format_version: 1
algo:
  policy:
    _target_: deeprl.policies.EpsilonGreedy
    start: 1.0
    end: 0.1
    decay_steps: 50
  gamma: 0.99
  initial_q: 0.0
  bins: 10
  low: null
  high: null
  _target_: deeprl.agents.ModelBasedMonteCarlo
  plan_every: 5
  sweeps: 2000
  name: model_based_mc
env:
  name: taxi
  id: Taxi-v4
  kwargs: {}
  num_envs: 1
  clip_rewards: true
  life_loss_terminates: false
  path: null
suite: discrete
steps: 100
seed: 0
device: cpu
precision: float32
threads: 1
run_dir: model_based_mc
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
- preset/tabular/discrete
- tuning/tabular/taxi
- algo/model_based_mc
- suite/discrete
- env/taxi
