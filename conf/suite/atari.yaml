# @package _global_
suite: atari
eval:
  epsilon: 0.001 # a greedy agent can stall, for instance by never serving
