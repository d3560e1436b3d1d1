"""What every policy offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from deeprl.errors import UserError
from deeprl.parts import Part
from deeprl.seeding import Random
from deeprl.spaces.actions import masked
from deeprl.types import Step


class Policy(Part, ABC):
    """Chooses from one state's Q-values, given as a list in which a masked action is -inf.

    For a handful of actions plain Python is faster than arrays, so tables and networks share it.
    `counts` says how often each action was taken in that state, which only tables know.
    """

    needs_counts = False
    checkpointed: tuple[str, ...] = ("step", "random")

    def __init__(self, seed: int = 0) -> None:
        self.reseed(seed)
        self.step = 0
        """The position on the policy's schedule, which the agent keeps current."""

    def reseed(self, seed: int) -> None:
        """Start `self.random` afresh."""
        self.random = Random(seed)

    @abstractmethod
    def probabilities(self, q: list[float], counts: Sequence[int] = ()) -> list[float]:
        """The probability of each action, given the Q-values of one state."""

    def choose(self, q: list[float], counts: Sequence[int] = ()) -> int:
        return self.random.choices(range(len(q)), self.probabilities(q, counts))[0]

    def __call__(self, q: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        """One action for each row of `q`. Each dimension of a factored action chooses alone."""
        rows = masked(q, mask).reshape(-1, q.shape[-1]).tolist()
        return np.array([self.choose(row) for row in rows]).reshape(q.shape[:-1])

    def observe(self, step: Step) -> None:
        """See what the actions led to. Only `QAgent` calls this."""

    def advance(self, step: int) -> None:
        """Keeps `self.step` current, so an override must call it too."""
        self.step = step


def refuse_counts(policy: Policy) -> None:
    if policy.needs_counts:
        raise UserError(
            f"{type(policy).__name__} needs visit counts, which only tabular agents keep. "
            "Use algo/policy=epsilon_greedy or algo/policy=boltzmann."
        )
