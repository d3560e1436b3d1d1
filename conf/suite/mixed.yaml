# @package _global_
suite: mixed
