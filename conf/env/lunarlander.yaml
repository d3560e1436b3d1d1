id: LunarLander-v3
