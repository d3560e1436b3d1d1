"""What every policy offers."""

from abc import ABC, abstractmethod
from math import inf

import numpy as np

from deeprl.seeding import Random
from deeprl.types import State


class Policy(ABC):
    """Chooses from one state's Q-values, given as a list in which a masked action is -inf.

    For a handful of actions plain Python is faster than arrays, so tables and networks share it.
    """

    def __init__(self, seed: int = 0) -> None:
        self.random = Random(seed)
        self.step = 0
        """The position on the policy's schedule, which the agent keeps current."""

    @abstractmethod
    def choose(self, q: list[float]) -> int: ...

    def __call__(self, q: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        """One action for each row of `q`."""
        rows = q if mask is None else np.where(mask, q, -inf)
        return np.array([self.choose(row) for row in rows.tolist()])

    def metrics(self) -> dict[str, float]:
        return {}

    def state_dict(self) -> State:
        return {"step": self.step, "random": self.random.state_dict()}

    def load_state_dict(self, state: State) -> None:
        self.step = state["step"]
        self.random.load_state_dict(state["random"])
