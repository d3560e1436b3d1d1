# @package _global_
defaults: [vector, _self_]
algo:
  mistake_gap: 0.05 # numbered states can be learnt exactly
