# @package _global_
steps: 10000
