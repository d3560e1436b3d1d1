# CS221's game of staying or quitting.
id: deeprl/Dice-v0
