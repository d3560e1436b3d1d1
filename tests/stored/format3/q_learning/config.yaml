format_version: 3
algo:
  policy:
    _target_: deeprl.policies.EpsilonGreedy
    start: 1.0
    end: 0.1
    decay_steps: 160
  lr: 1.0
  lr_power: 0.5
  gamma: 0.99
  initial_q: 0.0
  bins: 10
  low: null
  high: null
  _target_: deeprl.agents.QLearning
  name: q_learning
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
run_dir: q_learning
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
  every: 500000
  keep_replay: true
  seconds: 120.0
log:
  every: 100000
  quiet: true
  clip: false
files:
- algo/policy/epsilon_greedy
- preset/step_size
- preset/tabular/discrete
- preset/tabular/vector
- algo/q_learning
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
- algo=q_learning
- env=cartpole
