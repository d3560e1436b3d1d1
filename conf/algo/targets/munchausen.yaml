# @package algo.loss.targets
# A soft maximum, and the log-policy added to the reward. Its settings lie under algo.loss.targets.
_target_: deeprl.losses.Munchausen
alpha: 0.9
temperature: 0.03
clip: 1.0
