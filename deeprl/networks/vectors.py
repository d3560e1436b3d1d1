"""Observations of any type and scale as well-scaled vectors."""

from math import prod
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from deeprl.networks.calibrated import Calibrated
from deeprl.networks.calibration import followed
from deeprl.networks.encoder import Encoder
from deeprl.spaces.observations import category_counts, space_tree
from deeprl.trees import Tree, leaves, leaves_like

_USUAL = 10.0


def vector_input(space: spaces.Space, standardize: bool) -> Encoder:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return Categories(space)
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return Concatenated(space, standardize)
    return Standardized(space) if standardize and isinstance(space, spaces.Box) else Flat(space)


def multi_hot(places: Tensor, features: int) -> Tensor:
    return torch.zeros(places.shape[0], features, device=places.device).scatter_(1, places, 1.0)


class Flat(Encoder):
    def __init__(self, space: spaces.Space) -> None:
        super().__init__()
        self.features = prod(space.shape or ())

    def forward(self, observation: Tensor) -> Tensor:
        return observation.reshape(-1, self.features).float()


class Standardized(Calibrated):
    """(x − mean) / deviation, by robust estimates, and only logarithmic beyond ±10.

    The estimates never freeze, so a sensor that first moves late in a run still gets its scale.
    They are float64, so that a small signal on a large offset survives.
    """

    mean: Tensor
    scale: Tensor
    tail: Tensor

    def __init__(self, space: spaces.Box) -> None:
        super().__init__(prod(space.shape))
        self.features = prod(space.shape)
        self.register_buffer("mean", torch.zeros(self.features, dtype=torch.float64))
        self.register_buffer("scale", torch.ones(self.features, dtype=torch.float64))
        self.register_buffer("tail", torch.ones(()))

    def calibrate(self, rows: np.ndarray, settled: bool) -> None:
        mean, scale = self.mean.cpu().numpy(), self.scale.cpu().numpy()
        mean, deviation = followed(mean, 1 / np.where(scale > 0, scale, 1), rows, settled)
        self.mean.copy_(torch.from_numpy(mean))
        self.scale.copy_(torch.from_numpy(1 / deviation))

    def forward(self, observation: Tensor) -> Tensor:
        x = observation.reshape(-1, self.features).double()
        z = (x - self.mean).mul_(self.scale).clamp_(-1e30, 1e30).float()
        usual = z.clamp(-_USUAL, _USUAL)
        return usual.addcmul((z - usual).asinh(), self.tail)


class Categories(Encoder):
    """A one-hot vector for each discrete value, side by side."""

    offsets: Tensor

    def __init__(self, space: spaces.Discrete | spaces.MultiDiscrete) -> None:
        super().__init__()
        counts = category_counts(space)
        sizes, starts = (
            torch.tensor(x, dtype=torch.int64).flatten() for x in (counts, space.start)
        )
        self.features = int(sizes.sum())
        self.register_buffer("offsets", sizes.cumsum(0) - sizes - starts, persistent=False)

    def forward(self, observation: Tensor) -> Tensor:
        return multi_hot(observation.reshape(-1, len(self.offsets)) + self.offsets, self.features)


class Concatenated(Encoder):
    """The parts of a Dict or Tuple observation, side by side."""

    def __init__(self, space: spaces.Space, standardize: bool) -> None:
        super().__init__()
        self._layout = space_tree(space)
        parts = [vector_input(leaf, standardize) for leaf in leaves(self._layout)]
        self.parts: Any = nn.ModuleList(parts)
        self.features = sum(part.features for part in parts)

    def observe(self, observation: Tree) -> None:
        for part, x in self._pair(observation):
            part.observe(x)

    def forward(self, observation: Tree) -> Tensor:
        return torch.cat([part(x) for part, x in self._pair(observation)], dim=1)

    def _pair(self, observation: Tree) -> list[tuple[Encoder, Tensor]]:
        return list(zip(self.parts, leaves_like(self._layout, observation), strict=True))
