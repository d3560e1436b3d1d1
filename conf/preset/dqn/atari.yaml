# @package _global_
defaults: [image, _self_]
steps: 300000
algo:
  # Fresh play is cheap here, and a network that replays less overfits less.
  update_every: ${deeprl.beyond:1e6,32,${deeprl.beyond:2e5,16,8}}
  scale_rewards: false # they are clipped
  mistake_gap: null # so no trap is deep
