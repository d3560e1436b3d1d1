# @package _global_
suite: vector
