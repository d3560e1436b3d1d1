# A MinAtar game: env=minatar env.id=MinAtar/Asterix-v1
id: MinAtar/Breakout-v1
