"""An environment that can hang in C code, which lets no thread or signal handler run."""

import ctypes
from pathlib import Path

import gymnasium as gym


def hang(how):
    Path(f"hanging-{how}").touch()
    if how == "in_c":  # PyDLL keeps the interpreter's lock, and the child stands for a simulator
        ctypes.PyDLL(None).system(b"sleep 600")


class Hanging(gym.Wrapper):
    def __init__(self, how):
        super().__init__(gym.make("FrozenLake-v1"))
        self.how, self.steps = how, 0

    def step(self, action):
        self.steps += 1
        if self.steps == 2_000:
            hang(self.how)
        return self.env.step(action)


gym.register("Hanging-v0", Hanging)
