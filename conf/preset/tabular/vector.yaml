# @package _global_
defaults: [discrete, _self_]
steps: 500000
