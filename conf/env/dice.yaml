id: deeprl/Dice-v0
