"""Which row of a table an observation belongs to."""

from collections.abc import Callable
from math import prod

import numpy as np
from gymnasium import spaces

from deeprl.errors import UnsupportedError
from deeprl.spaces import bounds, is_image, space_tree
from deeprl.trees import Tree, leaves
from deeprl.types import Limits

_MOST_DIMENSIONS = 16
Key = int | tuple[int, ...]


class States:
    """Discrete values stand for themselves, and a Box is cut into `bins` equal cells a dimension.

    A dimension without bounds is squashed into (-1, 1) by tanh first.
    """

    def __init__(self, space: spaces.Space, bins: int, low: Limits, high: Limits) -> None:
        parts = leaves(space_tree(space))
        if any(map(is_image, parts)) or sum(prod(p.shape) for p in parts) > _MOST_DIMENSIONS:
            raise UnsupportedError(f"a table cannot hold the observations {space}.")
        self._cells = [
            _grid(p, bins, low, high) if isinstance(p, spaces.Box) else None for p in parts
        ]
        self._plain = isinstance(space, spaces.Discrete)

    def keys(self, observation: Tree) -> list[Key]:
        if self._plain:
            return observation.tolist()
        columns = [
            (leaf if cells is None else cells(leaf)).reshape(len(leaf), -1).tolist()
            for leaf, cells in zip(leaves(observation), self._cells, strict=True)
        ]
        return [tuple(n for part in row for n in part) for row in zip(*columns, strict=True)]


def _grid(box: spaces.Box, bins: int, low: Limits, high: Limits) -> Callable[..., np.ndarray]:
    least, most, bounded = bounds(box, low, high)
    least, most = np.where(bounded, least, -1), np.where(bounded, most, 1)
    cells_per_unit = bins / np.where(most > least, most - least, 1)

    def cells(batch: np.ndarray) -> np.ndarray:
        x = batch.reshape(len(batch), -1)
        x = (np.where(bounded, x, np.tanh(x)) - least) * cells_per_unit
        return np.minimum(np.maximum(x, 0), bins - 1).astype(np.int64)

    return cells
