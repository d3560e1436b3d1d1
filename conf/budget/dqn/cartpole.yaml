# @package _global_
steps: 30000
