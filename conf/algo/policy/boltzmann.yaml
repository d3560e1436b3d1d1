# In proportion to exp(Q / τ).
_target_: deeprl.policies.Boltzmann
temperature: 1.0
final_temperature: 0.1
decay_steps: ${deeprl.share:0.5}
