# @package _global_
# Where steps are dear, evaluation must not take more of them than training does.
eval:
  episodes: ${recipe.eval.episodes}
  every: ${deeprl.share:${recipe.eval.share}}
