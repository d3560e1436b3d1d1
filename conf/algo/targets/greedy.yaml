# @package _global_
# Bootstrap from the best next action, as every loss does by itself.
