# Cross a slippery grid with holes.
id: FrozenLake-v1
