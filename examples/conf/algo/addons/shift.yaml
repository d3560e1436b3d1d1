shift:
  _target_: shift.Shift
  pixels: 4
