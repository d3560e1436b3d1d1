# Prioritised on Atari, where few transitions have anything to teach, and uniform elsewhere.
defaults:
  - /${deeprl.on:atari,prioritized,uniform} # Hydra puts this folder before the name
