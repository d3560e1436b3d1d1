id: CliffWalking-v1
