"""An environment that fails on request. It imports little, since workers import it too."""

import os
import signal
import time
from pathlib import Path

import gymnasium as gym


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


gym.register("Fragile-v0", Fragile)
