# @package _global_
steps: 50000
