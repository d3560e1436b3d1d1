# Upper confidence bounds; for tables only.
_target_: deeprl.policies.UCB
c: 2.0
