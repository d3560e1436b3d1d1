"""Observations of any type and scale as well-scaled vectors."""

from math import prod
from typing import Any

import torch
from gymnasium import spaces
from torch import Tensor, nn

from deeprl.networks.encoder import Encoder
from deeprl.spaces import category_counts, space_tree
from deeprl.trees import Tree, leaves, leaves_like

_CLIP = 10.0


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


class Standardized(Encoder):
    """(x − mean) / std over all observations so far, clipped to ±10.

    The statistics never freeze, so a sensor that first moves late in a run still gets its scale.
    They are float64, so that a small signal on a large offset survives.
    """

    count: Tensor
    mean: Tensor
    variance: Tensor
    scale: Tensor

    def __init__(self, space: spaces.Box) -> None:
        super().__init__()
        self.features = prod(space.shape)
        self.register_buffer("count", torch.zeros((), dtype=torch.float64))
        for name in ("mean", "variance", "scale"):
            self.register_buffer(name, torch.zeros(self.features, dtype=torch.float64))

    def observe(self, observation: Tensor) -> None:
        x = observation.reshape(-1, self.features).double()
        variance, mean = torch.var_mean(x, dim=0, correction=0)
        share = len(x) / self.count.add_(len(x))
        shift = mean - self.mean
        self.variance.lerp_(variance.addcmul_(shift, shift * (1 - share)), share)
        self.mean.lerp_(mean, share)
        torch.rsqrt(self.variance, out=self.scale).nan_to_num_(posinf=0.0)

    def forward(self, observation: Tensor) -> Tensor:
        x = observation.reshape(-1, self.features).double()
        return (x - self.mean).mul_(self.scale).clamp_(-_CLIP, _CLIP).float()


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
