# ε-greedy, with random actions that last a while, and another ε in each environment.
_target_: deeprl.policies.LastingEpsilonGreedy
start: 1.0
end: 0.04
decay_steps: ${deeprl.share:0.15}
longest: ${deeprl.factored:1,100} # or one dimension or another would nearly always be held
spread: 2.0
clues: 3 # most environments act at random until so many rewards have stood out
