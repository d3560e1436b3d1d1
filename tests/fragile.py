"""Environments that fail on request. This module imports little, since workers import it too."""

import os
import signal
import time
from pathlib import Path

import gymnasium as gym
import numpy as np


class Fragile(gym.Wrapper):
    """Does what the file `fault` says, as in "raise step 150": at that call of one copy, once."""

    def __init__(self, inner="CartPole-v1"):
        super().__init__(gym.make(inner))
        fault = Path("fault")
        self.fault = fault.read_text().split() if fault.exists() else [None] * 3
        self.calls, self.hung = {"step": 0, "reset": 0}, False

    def step(self, action):
        return self.maybe_fail("step", self.env.step(action))

    def reset(self, **options):
        return self.maybe_fail("reset", self.env.reset(**options))

    def close(self):
        if self.hung:
            time.sleep(600)

    def maybe_fail(self, method, result):
        self.calls[method] += 1
        if self.fault[1:] != [method, str(self.calls[method])] or not Path("fault").exists():
            return result
        Path("fault").unlink(missing_ok=True)
        if self.fault[0] == "die":
            os._exit(9)
        if self.fault[0] == "hang":
            os.kill(int(os.environ["TRAINER"]), signal.SIGTERM)
            self.hung = True
            time.sleep(600)
        raise ConnectionError("the simulator is gone")


class Faulty(gym.Wrapper):
    """CartPole, until something goes wrong at its 1,500th step."""

    def __init__(self, fault):
        super().__init__(gym.make("CartPole-v1"))
        self.fault, self.steps = fault, 0

    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        self.steps += 1
        if self.steps == 1_500:
            if self.fault == "exception":
                raise KeyError("the user's own bug")
            if self.fault == "crash":
                os._exit(9)
            observation = observation * (np.nan if self.fault == "observation" else 1)
            reward = np.inf if self.fault == "reward" else reward
        return observation, reward, *rest


gym.register("Fragile-v0", Fragile)
