# As long, with a larger network for images.
extends: long
pixels:
  lr: 2.5e-4
  target_period: 8000
  filters: [64, 64, 64]
  width: 512
atari:
  target_period: 8000
