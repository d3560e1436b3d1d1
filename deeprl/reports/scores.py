"""The scores of a set of episodes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite

import numpy as np

from deeprl.types import Episode

RETURN = "return"
INFO_PREFIX = "info/"
"""Comes before the name of each number that was taken from an episode's last `info`."""


class Means:
    """The mean of each key's finite values, over the mappings that have one."""

    def __init__(self) -> None:
        self.sums: dict[str, tuple[float, int]] = {}

    def add(self, figures: Mapping[str, float]) -> None:
        for key, value in figures.items():
            if isfinite(value):
                total, count = self.sums.get(key, (0.0, 0))
                self.sums[key] = total + value, count + 1

    def values(self) -> dict[str, float]:
        return {key: total / count for key, (total, count) in self.sums.items()}


@dataclass(frozen=True)
class Evaluation:
    """The scores of an agent's episodes, in the environment's own rewards."""

    returns: list[float]
    """The sum of the rewards of each episode."""
    lengths: list[int]
    """The number of steps of each episode."""
    cap: int | None = None
    """The step at which episodes were stopped, if the environment has no time limit."""
    info: dict[str, float] = field(default_factory=dict)
    """The mean of each number or boolean in the episodes' last infos."""

    @classmethod
    def of(cls, episodes: Sequence[Episode], cap: int | None = None) -> "Evaluation":
        info = Means()
        for episode in episodes:
            info.add(episode.info)
        return cls([x.score for x in episodes], [x.length for x in episodes], cap, info.values())

    @property
    def mean(self) -> float:
        """The mean return."""
        return float(np.mean(self.returns))

    @property
    def std(self) -> float:
        """The standard deviation of the returns."""
        return float(np.std(self.returns))

    @property
    def capped(self) -> int:
        """The number of episodes that were stopped at `cap`."""
        return self.lengths.count(self.cap) if self.cap else 0

    def __str__(self) -> str:
        text = f"{self.mean:.5g} ± {self.std:.3g} over {len(self.returns)} episodes"
        if self.capped:
            text += f", {self.capped} of them stopped at eval.max_steps={self.cap}"
        figures = ", ".join(f"{key} {value:.4g}" for key, value in self.info.items())
        return f"{text}; info: {figures}" if figures else text
