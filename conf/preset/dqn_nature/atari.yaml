# @package _global_
defaults: [image, _self_]
env:
  life_loss_terminates: true
