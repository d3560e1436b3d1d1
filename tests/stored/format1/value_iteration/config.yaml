format_version: 1
algo:
  gamma: 1.0
  _target_: deeprl.agents.ValueIteration
  sweeps: null
  name: value_iteration
env:
  name: mdp
  id: deeprl/MDP-v0
  kwargs:
    path: value_iteration/mdp.yaml
  num_envs: 1
  clip_rewards: true
  life_loss_terminates: false
  path: dice.yaml
suite: discrete
steps: 0
seed: 0
device: cpu
precision: float32
threads: 1
run_dir: value_iteration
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
- preset/planner/discrete
- algo/value_iteration
- suite/discrete
- env/mdp
