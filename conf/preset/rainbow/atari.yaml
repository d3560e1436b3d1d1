# @package _global_
steps: 400000 # a distribution takes longer to get going than a mean
