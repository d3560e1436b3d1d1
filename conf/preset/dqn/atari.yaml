# @package _global_
defaults: [image, _self_]
algo:
  scale_rewards: false # they are clipped
  mistake_gap: 0.5 # half a point
