# @package _global_
steps: 150000
