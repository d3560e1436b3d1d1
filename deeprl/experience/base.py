"""What every source of experience offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from deeprl.parts import Part
from deeprl.trees import Tree
from deeprl.types import Batch, Step


class Experience(Part, ABC):
    """Takes steps and gives batches. Only `add` and `sample` are required."""

    device = torch.device("cpu")
    """Where its batches lie."""
    gamma = 0.99
    """The discount of its returns."""
    wants_mistakes = False
    """Whether it needs to be told which actions were mistakes."""
    whole_returns = False
    """Whether its batches hold finished targets, which leave a loss nothing to bootstrap."""
    fleeting = False
    """Whether each step must be learnt from before the next arrives."""

    @property
    def nbytes(self) -> int:
        """The memory that it takes when full."""
        return 0

    def use_gamma(self, gamma: float) -> None:
        """Called once, if the agent was given a discount."""
        self.gamma = gamma

    @abstractmethod
    def add(self, step: Step, mistakes: Tensor | bool = False) -> None:
        """Keep a step. `mistakes` marks the actions that no earlier step's return may include."""

    def prepare(self, rounds: int) -> Iterable[object]:
        """Yields once before each batch of so many rounds. Work in plain Python belongs here."""
        return range(rounds)

    @abstractmethod
    def sample(self, size: int) -> Batch:
        """The next batch. This and `feedback` run inside the update's graph."""

    def feedback(self, batch: Batch, priority: Tensor | None, mistakes: Tensor | None) -> None:
        """Receive each sample's priority after an update, and whether its action is a mistake."""

    def cut_episodes(self) -> None:
        """The episodes in progress were lost, and the next step begins new ones."""


def batch_fields(step: Step, gamma: float) -> dict[str, Tree]:
    """The fields of a `Batch` of this step's transitions, as arrays."""
    fields = {
        "observation": step.observation,
        "action": step.action,
        "reward": step.reward.astype(np.float32),
        "discount": np.float32(gamma) * ~step.terminated,
        "next_observation": step.next_observation,
        "mask": step.mask,
        "next_mask": step.next_mask,
        "extras": step.extras,
    }
    return {name: value for name, value in fields.items() if value is not None}
