# Learn from each step as it comes.
_target_: null
