# Every stored transition is equally likely.
_target_: deeprl.replay.ReplayBuffer
capacity: ${deeprl.max:${deeprl.min:${steps},1000000,${deeprl.fit:7.1e9}},${env.num_envs}}
first_capacity: null # a lower capacity at the start, which grows for growth_steps
growth_steps: ${steps}
n_step: 1
final_n_step: null # a lower n, reached after decay_steps
decay_steps: ${deeprl.share:0.8}
sampler:
  _target_: deeprl.replay.UniformSampler
