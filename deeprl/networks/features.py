"""Fixed features φ(s), for linear agents."""

from collections.abc import Sequence
from itertools import combinations, product
from math import comb, prod

import numpy as np
import torch
from gymnasium.spaces import Box, Space
from torch import Tensor

from deeprl.errors import UnsupportedError, UserError
from deeprl.networks.encoder import Encoder
from deeprl.spaces import Enumeration, bounds, is_image
from deeprl.trees import Tree
from deeprl.types import Count, Finite

MAX_FEATURES = 1_000_000
Limits = Sequence[Finite] | None


class OneHot(Encoder):
    """One feature for each state, which makes a linear agent a table."""

    def __init__(self, observation_space: Space) -> None:
        super().__init__()
        self._number = Enumeration(observation_space)
        self.features = check_size(self._number.count)

    def forward(self, observation: Tree) -> Tensor:
        hot = self._number(observation).unsqueeze(1)
        return torch.zeros(len(hot), self.features, device=hot.device).scatter_(1, hot, 1.0)


class BoxFeatures(Encoder):
    """Features of x in [0, 1]ᵈ, to which observations are mapped.

    A dimension's range is `low` to `high` if given, else the space's bounds, and where it has
    none, the range seen so far.
    """

    low: Tensor
    high: Tensor
    adaptive: Tensor

    def __init__(self, space: Space, low: Limits = None, high: Limits = None) -> None:
        super().__init__()
        if not isinstance(space, Box) or is_image(space):
            raise UnsupportedError(f"{type(self).__name__} features need a vector, not {space}.")
        self.dimensions = prod(space.shape)
        least, most, bounded = bounds(space, low, high)
        self._adapts = not bounded.all()
        self.register_buffer("adaptive", torch.tensor(~bounded), persistent=False)
        self.register_buffer("low", torch.tensor(np.where(bounded, least, np.inf)))
        self.register_buffer("high", torch.tensor(np.where(bounded, most, -np.inf)))

    def observe(self, observation: Tensor) -> None:
        if self._adapts:
            least, most = observation.reshape(-1, self.dimensions).double().aminmax(dim=0)
            torch.where(self.adaptive & (least < self.low), least, self.low, out=self.low)
            torch.where(self.adaptive & (most > self.high), most, self.high, out=self.high)

    def unit(self, observation: Tensor) -> Tensor:
        x = observation.reshape(-1, self.dimensions).double()
        return ((x - self.low) / (self.high - self.low)).nan_to_num_(0.5).clamp_(0, 1).float()


class Fourier(BoxFeatures):
    """φ_c(x) = cos(π c·x) for integer vectors c in {0..order}ᵈ (Konidaris et al. 2011).

    To stay within `max_features`, the terms that couple the most dimensions are left out.
    """

    frequencies: Tensor

    def __init__(
        self,
        observation_space: Space,
        order: Count = 3,
        max_features: Count = 1024,
        low: Limits = None,
        high: Limits = None,
    ) -> None:
        super().__init__(observation_space, low, high)
        terms = integer_vectors(self.dimensions, order, max_features)
        self.features = len(terms)
        self.register_buffer("frequencies", torch.pi * terms.T, persistent=False)

    def forward(self, observation: Tensor) -> Tensor:
        return (self.unit(observation) @ self.frequencies).cos_()


def integer_vectors(dimensions: int, order: int, budget: int) -> Tensor:
    """Vectors in {0..order}ᵈ with at most k nonzero entries, for the largest k ≥ 1 that fits."""
    vectors: list[np.ndarray] = []
    for coupled in range(dimensions + 1):
        total = len(vectors) + comb(dimensions, coupled) * order**coupled
        if coupled > 1 and total > budget:
            break
        check_size(total * max(1, dimensions // 100))
        for places in combinations(range(dimensions), coupled):
            for values in product(range(1, order + 1), repeat=coupled):
                vectors.append(np.zeros(dimensions, np.float32))
                vectors[-1][list(places)] = values
    return torch.tensor(np.array(vectors))


def check_size(features: int) -> int:
    if features > MAX_FEATURES:
        raise UserError(f"these features are too large: {features:,}, against {MAX_FEATURES:,}.")
    return features
