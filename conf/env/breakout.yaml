# Atari Breakout with no sticky actions, as in the published DQN scores.
id: BreakoutNoFrameskip-v4
