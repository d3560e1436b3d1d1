# @package _global_
suite: image
