"""Numbering the states of a space that has finitely many."""

from math import prod
from typing import Any

import numpy as np
from gymnasium import spaces

from deeprl.errors import UnsupportedError
from deeprl.spaces.arrays import category_counts, space_tree
from deeprl.trees import Tree, leaves


def is_countable(space: spaces.Space) -> bool:
    countable = spaces.Discrete | spaces.MultiDiscrete
    return all(isinstance(leaf, countable) for leaf in leaves(space_tree(space)))


class Enumeration:
    """Numbers the states of a countable space from 0. Takes batches of arrays or of tensors."""

    def __init__(self, space: spaces.Space) -> None:
        if not is_countable(space):
            raise UnsupportedError(f"this needs states that can be counted, not {space}.")
        self._digits: list[tuple[int, int]] = []
        for leaf in leaves(space_tree(space)):
            sizes = category_counts(leaf)
            self._digits += zip(
                np.ravel(leaf.start).tolist(), np.ravel(sizes).tolist(), strict=True
            )
        self.count = prod(size for _, size in self._digits)

    def __call__(self, observation: Tree) -> Any:
        columns = [c for leaf in leaves(observation) for c in leaf.reshape(leaf.shape[0], -1).T]
        number = 0
        for column, (start, size) in zip(columns, self._digits, strict=True):
            number = number * size + (column - start)
        return number
