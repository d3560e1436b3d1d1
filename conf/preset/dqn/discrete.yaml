# @package _global_
defaults: [vector, _self_]
algo:
  replay: # all of the run, since a state's rare outcomes are learnt from no other state
    n_step: 5
    capacity: ${deeprl.max:${deeprl.min:${steps},1000000},${env.num_envs}}
