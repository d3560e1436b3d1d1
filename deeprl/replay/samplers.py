"""Which transitions to replay."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor

from deeprl.errors import UserError
from deeprl.parts import Draws, Part
from deeprl.parts.ownership import is_users


class Sampler(Part, ABC):
    """Chooses which transitions to replay, by their order of arrival. Only `sample` is required."""

    checkpointed: tuple[str, ...] = ("draws",)

    def __init__(self, seed: int = 0) -> None:
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        """Start `self.draws` afresh."""
        self.draws = Draws(seed)

    @abstractmethod
    def sample(self, size: int, oldest: Tensor, count: Tensor) -> tuple[Tensor, Tensor | None]:
        """`size` transition numbers in [oldest, count), and their importance weights if any."""

    def attach(self, capacity: int, device: torch.device) -> None:
        """Called once, by the buffer that this sampler serves."""

    def track(self, oldest: int, count: int) -> None:
        """Called after each step: the buffer now holds the transitions [oldest, count)."""

    def prioritize(self, numbers: Tensor, priority: Tensor) -> None:
        """Called after each update, with the loss's priority for each sample. It may be signed."""


class UniformSampler(Sampler):
    """Every transition is equally likely."""

    def sample(self, size: int, oldest: Tensor, count: Tensor) -> tuple[Tensor, None]:
        return oldest + self.draws.below(count - oldest, size), None


def draw(sampler: Sampler, size: int, oldest: Tensor, count: Tensor) -> tuple[Tensor, Any]:
    """The sampler's choice. A user's is checked, unless a graph forbids reading its values."""
    drawn = sampler.sample(size, oldest, count)
    if is_users(sampler) and not getattr(sampler, "recordable", False):
        numbers = drawn[0] if isinstance(drawn, tuple) else None
        if numbers is None or numbers.min() < oldest or numbers.max() >= count:
            raise UserError(
                f"{type(sampler).__name__}.sample must return (numbers, weights or None), with "
                f"every number from {int(oldest)} to {int(count) - 1}."
            )
    return drawn
