# @package _global_
defaults: [vector, _self_]
