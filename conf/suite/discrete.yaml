# @package _global_
suite: discrete
