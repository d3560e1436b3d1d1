"""Makes every environment in this process raise, from the moment that the file $FAULT exists."""

import os
from pathlib import Path

from ale_py.vector_env import AtariVectorEnv
from gymnasium.wrappers import OrderEnforcing

FAULT = Path(os.environ["FAULT"])


def failing(method):
    def call(*arguments):
        result = method(*arguments)  # first, so that the environment is left a step ahead
        if FAULT.exists():
            raise RuntimeError("The simulator broke down.")
        return result

    return call


OrderEnforcing.step = failing(OrderEnforcing.step)  # gymnasium.make adds this wrapper
AtariVectorEnv.recv = failing(AtariVectorEnv.recv)
