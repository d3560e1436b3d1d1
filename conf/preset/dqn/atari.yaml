# @package _global_
defaults: [image, _self_]
algo:
  scale_rewards: false # they are clipped
  mistake_gap: null # so no trap is deep
