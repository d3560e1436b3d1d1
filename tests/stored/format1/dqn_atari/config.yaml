format_version: 1
algo:
  _target_: deeprl.agents.QAgent
  gamma: 0.99
  lr: 0.001
  warmup_steps: 8
  batch_size: 64
  update_every: 8
  gradient_steps: 1
  scale_rewards: false
  network:
    _target_: deeprl.networks.QNetwork
  learner:
    _target_: deeprl.learners.Learner
    target_period: 2000
    max_grad_norm: null
    final_lr_share: 0.05
  head:
    _target_: deeprl.networks.DuelingHead
    _partial_: true
    init_scale: 0.1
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
    eps: 1.0e-06
    weight_decay: 0.0
  policy:
    _target_: deeprl.policies.EpsilonGreedy
    start: 1.0
    end: 0.005
    decay_steps: 4
  replay:
    _target_: deeprl.replay.ReplayBuffer
    capacity: 100
    n_step: 3
    sampler:
      _target_: deeprl.replay.UniformSampler
  encoder:
    _target_: deeprl.networks.CompactCNN
    filters:
    - 2
    - 2
    - 2
    width: 4
    layer_norm: true
    normalize: true
  name: dqn
env:
  name: breakout
  id: BreakoutNoFrameskip-v4
  kwargs:
    max_num_frames_per_episode: 400
    img_height: 24
    img_width: 24
  num_envs: 2
  clip_rewards: true
  life_loss_terminates: false
  path: null
suite: atari
steps: 40
seed: 0
device: cpu
precision: float32
threads: 1
run_dir: dqn_atari
init_from: null
eval:
  episodes: 2
  every: null
  epsilon: 0.001
  max_steps: 10000
checkpoint:
  every: 100000
  keep_replay: true
log:
  every: 100000
  quiet: true
files:
- preset/q_agent
- algo/head/dueling
- algo/loss/td
- algo/optimizer/adam
- algo/policy/epsilon_greedy
- algo/replay/uniform
- algo/encoder/compact_cnn
- preset/dqn/image
- preset/dqn/atari
- algo/dqn
- suite/atari
- env/breakout
