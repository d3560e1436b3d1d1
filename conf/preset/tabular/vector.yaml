# @package _global_
defaults: [discrete, _self_]
steps: 300000
eval:
  episodes: 20
