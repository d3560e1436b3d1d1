"""One learning rate for rewards of any size."""

import numpy as np

from deeprl.types import State, Step

# Values of about this size learn fastest with the default networks and learning rates.
_LARGEST_VALUE = 5.0


class RewardScale:
    """The unit in which a network holds values: a fifth of the largest discounted sum seen.

    Replay keeps raw rewards, so all of them follow when the unit grows.
    """

    def __init__(self, num_envs: int, gamma: float) -> None:
        self._gamma = gamma
        self._sums = np.zeros(num_envs)
        self.largest = 0.0

    @property
    def unit(self) -> float:
        return self.largest / _LARGEST_VALUE or 1.0

    def observe(self, step: Step) -> None:
        self._sums = self._gamma * self._sums + step.reward
        self.largest = max(self.largest, float(abs(self._sums).max()))
        # Values look beyond a time limit, and so do the sums, unless nothing would bound them.
        self._sums[step.terminated if self._gamma < 1 else step.terminated | step.truncated] = 0.0

    def state_dict(self) -> State:
        return {"sums": self._sums, "largest": self.largest}

    def load_state_dict(self, state: State) -> None:
        self._sums, self.largest = state["sums"].copy(), state["largest"]
