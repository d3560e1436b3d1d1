# @package _global_
suite: atari
env:
  fire_to_serve: true
eval:
  epsilon: 0.001 # a greedy agent can stall, for instance by never serving
