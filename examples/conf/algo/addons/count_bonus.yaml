count_bonus:
  _target_: count_bonus.CountBonus
  beta: 0.1
  cell: 0.1
