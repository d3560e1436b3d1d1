# Atari Pong with no sticky actions, as in the published DQN scores.
id: PongNoFrameskip-v4
