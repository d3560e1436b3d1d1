# A grid with a cliff along the shortest way.
id: CliffWalking-v1
