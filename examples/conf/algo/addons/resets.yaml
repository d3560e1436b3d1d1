resets:
  _target_: resets.Resets
  period: ${deeprl.share:0.2}
  until: ${deeprl.share:0.5} # the last reset needs time to recover
