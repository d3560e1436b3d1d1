# Any action with probability ε.
_target_: deeprl.policies.EpsilonGreedy
start: 1.0
end: 0.02
decay_steps: ${deeprl.share:0.15}
