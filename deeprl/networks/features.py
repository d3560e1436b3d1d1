"""Fixed features φ(s), for linear agents."""

from collections.abc import Callable
from copy import deepcopy
from itertools import combinations, product
from math import comb, prod
from operator import itemgetter
from typing import Annotated, Any

import numpy as np
import torch
from gymnasium.spaces import Box, Space
from msgspec import Meta
from numpy.typing import ArrayLike
from torch import Tensor

from deeprl.errors import UnsupportedError
from deeprl.networks.calibrated import Calibrated
from deeprl.networks.calibration import followed, too_wide
from deeprl.networks.encoder import Encoder
from deeprl.networks.vectors import multi_hot
from deeprl.spaces.observations import Enumeration, bounds, is_image
from deeprl.trees import Tree, leaves, tree_map
from deeprl.types import Count, Limits, Positive

MAX_FEATURES = 1_000_000
_DEVIATIONS = 4.0


class OneHot(Encoder):
    """One feature for each state, which makes a linear agent a table."""

    def __init__(self, observation_space: Space) -> None:
        super().__init__()
        self._number = Enumeration(observation_space)
        self.features = check_size(self._number.count)

    def forward(self, observation: Tree) -> Tensor:
        return multi_hot(self._number(observation).unsqueeze(1), self.features)


class BoxFeatures(Calibrated):
    """Features of x in [0, 1]ᵈ, to which observations are mapped.

    A dimension's range is `low` to `high` if given, else the space's bounds. Where it has none, or
    far too wide ones, it is four standard deviations to either side of the mean.
    """

    low: Tensor
    high: Tensor

    def __init__(self, space: Space, low: Limits = None, high: Limits = None) -> None:
        if not isinstance(space, Box) or is_image(space):
            raise UnsupportedError(f"{type(self).__name__} features need a vector, not {space}.")
        super().__init__(prod(space.shape))
        self.dimensions, self._given = prod(space.shape), low is not None or high is not None
        least, most, bounded = self._bounds = bounds(space, low, high)
        self.register_buffer("low", torch.tensor(np.where(bounded, least, -_DEVIATIONS)))
        self.register_buffer("high", torch.tensor(np.where(bounded, most, _DEVIATIONS)))

    def calibrate(self, rows: np.ndarray, settled: bool) -> None:
        (least, most, bounded), low, high = self._bounds, self.low.cpu(), self.high.cpu()
        before = ((low + high) / 2).numpy(), ((high - low) / (2 * _DEVIATIONS)).numpy()
        mean, deviation = followed(*before, rows, settled)
        if settled:
            bounded = bounded & (low.numpy() == least)
        elif not self._given:
            bounded = bounded & ~too_wide(least, most, rows)
        self.low.copy_(torch.tensor(np.where(bounded, least, mean - _DEVIATIONS * deviation)))
        self.high.copy_(torch.tensor(np.where(bounded, most, mean + _DEVIATIONS * deviation)))

    def unit(self, observation: Tensor) -> Tensor:
        x = observation.reshape(-1, self.dimensions).double()
        return ((x - self.low) / (self.high - self.low)).nan_to_num_(0.5).clamp_(0, 1).float()


class TermFeatures(BoxFeatures):
    """One feature for each integer vector c in {0..order}ᵈ.

    To stay within `max_features`, the terms that couple the most dimensions are left out.
    """

    terms: Tensor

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
        self.register_buffer("terms", terms, persistent=False)


class Fourier(TermFeatures):
    """φ_c(x) = cos(π c·x) (Konidaris et al. 2011)."""

    def forward(self, observation: Tensor) -> Tensor:
        return (self.unit(observation) @ (torch.pi * self.terms.T)).cos_()


class Polynomial(TermFeatures):
    """φ_c(x) = Π xᵢ^cᵢ, with x centred on [-1, 1]."""

    def forward(self, observation: Tensor) -> Tensor:
        return (2 * self.unit(observation) - 1).unsqueeze(1).pow(self.terms).prod(2)


class RBF(BoxFeatures):
    """φ_c(x) = exp(−‖x − c‖² / 2σ²) for centres c on a grid, with σ = `spread` grid spacings.

    The grid has `centres` points a dimension, or as many as `max_features` allows.
    """

    grid: Tensor

    def __init__(
        self,
        observation_space: Space,
        centres: Annotated[int, Meta(ge=2)] = 10,
        spread: Positive = 0.7,
        max_features: Count = 4096,
        low: Limits = None,
        high: Limits = None,
    ) -> None:
        super().__init__(observation_space, low, high)
        centres = points_per_dimension(centres, self.dimensions, max_features)
        self.features = check_size(centres**self.dimensions)
        grid = torch.cartesian_prod(*[torch.linspace(0, 1, centres)] * self.dimensions)
        self.register_buffer("grid", grid.view(self.features, -1), persistent=False)
        self._sigma = spread / (centres - 1)

    def forward(self, observation: Tensor) -> Tensor:
        distance = torch.cdist(self.unit(observation), self.grid)
        return torch.exp(-(distance**2) / (2 * self._sigma**2))


class TileCoding(BoxFeatures):
    """One active tile in each of `tilings` grids, shifted by (1, 3, 5, ...) / `tilings` tiles.

    A grid has `tiles` tiles a dimension, or as many as `max_features` allows.
    """

    shifts: Tensor
    strides: Tensor
    firsts: Tensor

    def __init__(
        self,
        observation_space: Space,
        tilings: Count = 10,
        tiles: Count = 10,
        max_features: Count = 8192,
        low: Limits = None,
        high: Limits = None,
    ) -> None:
        super().__init__(observation_space, low, high)
        # A shifted grid needs one more tile to cover the range.
        side = points_per_dimension(tiles + 1, self.dimensions, max_features // tilings)
        self.features, self._tiles = check_size(tilings * side**self.dimensions), side - 1
        tiling, dimension = torch.arange(tilings), torch.arange(self.dimensions)
        shifts = torch.outer(tiling, 2 * dimension + 1) % tilings / tilings
        self.register_buffer("shifts", shifts, persistent=False)
        self.register_buffer("strides", side**dimension, persistent=False)
        self.register_buffer("firsts", tiling * side**self.dimensions, persistent=False)

    def forward(self, observation: Tensor) -> Tensor:
        tile = self.shifts.add(self.unit(observation).unsqueeze(1), alpha=self._tiles).long()
        return multi_hot((tile * self.strides).sum(2) + self.firsts, self.features)


class FunctionFeatures(Encoder):
    """Your own φ: a function from one observation, as NumPy, to a fixed number of floats."""

    def __init__(self, observation_space: Space, function: Callable[[Any], ArrayLike]) -> None:
        super().__init__()
        self._function = function
        space = deepcopy(observation_space)
        space.seed(0)
        self.features = np.size(function(space.sample()))

    def forward(self, observation: Tree) -> Tensor:
        first = leaves(observation)[0]
        arrays = tree_map(lambda leaf: leaf.cpu().numpy(), observation)
        rows = [self._function(tree_map(itemgetter(i), arrays)) for i in range(len(first))]
        return torch.tensor(np.array(rows, np.float32), device=first.device).view(len(first), -1)


def points_per_dimension(wanted: int, dimensions: int, budget: int) -> int:
    return max(2, min(wanted, int(budget ** (1 / dimensions) + 1e-9)))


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
        raise UnsupportedError(f"this would take over {MAX_FEATURES:,} features.")
    return features
