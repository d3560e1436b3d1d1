format_version: 3
algo:
  _target_: deeprl.agents.QAgent
  gamma: 0.99
  lr: 0.0007
  warmup_steps: 8
  batch_size: 4
  update_every: 8
  gradient_steps: 1
  scale_rewards: false
  mistake_gap: null
  network:
    _target_: deeprl.networks.QNetwork
    noise: 0.0
  learner:
    _target_: deeprl.learners.Learner
    target_period: 2000
    target_mix: 1.0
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
    weight_decay: 0.1
  policy:
    _target_: deeprl.policies.EpsilonGreedy
    start: 1.0
    end: 0.005
    decay_steps: 4
  replay:
    _target_: deeprl.replay.ReplayBuffer
    capacity: 64
    n_step: 6
    final_n_step: null
    decay_steps: 32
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
  name: pong
  id: PongNoFrameskip-v4
  kwargs:
    max_num_frames_per_episode: 200
    img_height: 28
    img_width: 28
  num_envs: 2
  clip_rewards: true
  life_loss_terminates: false
  path: null
  wrappers: []
  frame_stack: null
  action_bins: null
  masks: auto
  single_copy: auto
  workers: 0
suite: atari
steps: 40
seed: 0
device: cpu
precision: float32
threads: 1
graphs: false
run_dir: dqn_atari
init_from: null
eval:
  episodes: 2
  every: null
  epsilon: 0.001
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
- algo/head/dueling
- algo/loss/td
- algo/targets/greedy
- algo/optimizer/adam
- algo/policy/epsilon_greedy
- algo/replay/uniform
- algo/encoder/compact_cnn
- preset/dqn/pixels
- preset/dqn/image
- preset/dqn/atari
- algo/dqn
- suite/atari
- env/pong
overrides:
- device=cpu
- threads=1
- log.quiet=true
- log.clip=false
- log.every=100000
- eval.every=null
- eval.episodes=2
- steps=320
- env=pong
- precision=float32
- steps=40
- env.num_envs=2
- algo.warmup_steps=8
- algo.batch_size=4
- algo.encoder.filters=[2,2,2]
- algo.encoder.width=4
- algo.replay.capacity=64
- ++env.kwargs.max_num_frames_per_episode=200
- ++env.kwargs.img_height=28
- ++env.kwargs.img_width=28
