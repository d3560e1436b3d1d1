# ε-greedy, with random actions that last a while, and another ε in each environment.
_target_: deeprl.policies.LastingEpsilonGreedy
start: 1.0
end: 0.1
decay_steps: ${deeprl.share:0.15}
longest: 100
spread: 2.0
