"""Which transitions to replay."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

from deeprl.parts import Draws, Part


class Sampler(Part, ABC):
    """Transitions are numbered as they arrive. Only `sample` is required."""

    checkpointed: tuple[str, ...] = ("draws",)

    def __init__(self, seed: int = 0) -> None:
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
