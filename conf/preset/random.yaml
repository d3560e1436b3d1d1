# @package _global_
device: cpu
steps: 10000
