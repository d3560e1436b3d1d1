# Land a craft between two flags.
id: LunarLander-v3
workers: auto # its physics takes about as long as learning does
