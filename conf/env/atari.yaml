# Any Atari game: env=atari env.id=ALE/Seaquest-v5
id: ???
