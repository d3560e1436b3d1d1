"""What follows from an observation space: its arrays, its images and its count of states."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any

import numpy as np
from gymnasium import spaces

from deeprl.errors import UnsupportedError, UserError
from deeprl.trees import Tree, leaves, named_leaves, tree_map

_LEAVES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
# Environments write "no bound" as inf, as the largest float32, or as some huge number.
_LARGEST_REAL_BOUND = 1e9


def space_parts(space: spaces.Space) -> Tree:
    """The space as a tree, with its Dicts and Tuples opened up."""
    if isinstance(space, spaces.Dict):
        return {key: space_parts(part) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(space_parts(part) for part in space)
    return space


def space_tree(space: spaces.Space) -> Tree:
    """The parts of an observation space, each of which must describe an array."""
    tree = space_parts(space)
    if not _all_arrays(tree):
        raise UserError(_how_to_drop_other_parts(tree))
    return tree


def _all_arrays(tree: Tree) -> bool:
    return all(isinstance(leaf, _LEAVES) for leaf in leaves(tree))


def _how_to_drop_other_parts(tree: Tree) -> str:
    others = [
        f"{name} is a {type(leaf).__name__}"
        for name, leaf in named_leaves(tree, "observation").items()
        if not isinstance(leaf, _LEAVES)
    ]
    problem = f"Observations must be arrays of a fixed shape, but {' and '.join(others)}."
    parts = dict(enumerate(tree)) if isinstance(tree, tuple) else tree
    kept = [key for key in parts if _all_arrays(parts[key])] if isinstance(parts, dict) else []
    if not kept:
        return f"{problem} Add a wrapper to env.wrappers that encodes it as numbers."
    keys = ",".join(key if str(key).isidentifier() else json.dumps(key) for key in kept)
    wrapper = f"{{_target_:gymnasium.wrappers.FilterObservation,filter_keys:[{keys}]}}"
    return (
        f"{problem} If the task depends on it, encode it as numbers in a wrapper. "
        f"To leave it out, add 'env.wrappers=[{wrapper}]'"
    )


def array_dtype(leaf: spaces.Space) -> np.dtype:
    """The leaf's own dtype, widened for categories and where torch cannot index it."""
    if isinstance(leaf, spaces.Discrete | spaces.MultiDiscrete):
        return np.dtype(np.int64)
    dtype = np.dtype(leaf.dtype)
    if dtype.kind == "u" and dtype.itemsize > 1:
        return np.dtype({2: np.int32, 4: np.int64}.get(dtype.itemsize, np.float64))
    return dtype


def category_counts(leaf: spaces.Discrete | spaces.MultiDiscrete) -> Any:
    return leaf.n if isinstance(leaf, spaces.Discrete) else leaf.nvec


def as_array(space: Any, value: Any) -> np.ndarray:
    """One value of a leaf space, or a batch, in the dtype used for it. Raises if it is neither."""
    given = np.asarray(value)
    if space.shape not in (given.shape, given.shape[1:]):
        raise ValueError(f"one has shape {given.shape}")
    if not np.isfinite(given).all():
        raise ValueError("one holds NaN or infinity")
    array = given.astype(array_dtype(space))
    if array.dtype.kind != "f" and (array != given).any():
        raise ValueError(f"one holds values that are not {array.dtype}")
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        stop = space.start + category_counts(space)
        if ((array < space.start) | (array >= stop)).any():
            raise ValueError("one is out of range")
    return array


def allocator(space: spaces.Space, rows: int) -> Callable[[], Tree]:
    """A function that returns a new, zeroed batch of `rows` observations."""

    tree = tree_map(
        lambda x: partial(np.zeros, (rows, *x.shape), array_dtype(x)), space_tree(space)
    )
    return tree if callable(tree) else lambda: tree_map(lambda make: make(), tree)


def bounds(
    box: spaces.Box, low: Sequence[float] | None = None, high: Sequence[float] | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Flat lower and upper bounds, the box's unless given, and which dimensions have both."""
    least = np.asarray(box.low if low is None else low, np.float64).ravel()
    most = np.asarray(box.high if high is None else high, np.float64).ravel()
    if not least.size == most.size == box.low.size or (least > most).any():
        raise UserError(f"low and high must be {box.low.size} numbers each, with low below high.")
    return least, most, np.maximum(abs(least), abs(most)) < _LARGEST_REAL_BOUND


def image_axes(shape: tuple[int, ...]) -> tuple[int, int]:
    """The height and width axes of an image. All its other axes count as channels."""
    if len(shape) == 2:
        return 0, 1
    first, middle, last = shape[-3:]
    channels_last = first == middle or (middle != last and last < first)
    height = len(shape) - (3 if channels_last else 2)
    return height, height + 1


def is_image(space: spaces.Space) -> bool:
    if not isinstance(space, spaces.Box) or not 2 <= len(space.shape) <= 4:
        return False
    side = min(space.shape[axis] for axis in image_axes(space.shape))
    # A small matrix of floats is more likely a table of features than a picture.
    return side >= (32 if len(space.shape) == 2 and np.dtype(space.dtype).kind == "f" else 7)


def is_countable(space: spaces.Space) -> bool:
    countable = spaces.Discrete | spaces.MultiDiscrete
    return all(isinstance(leaf, countable) for leaf in leaves(space_tree(space)))


class Enumeration:
    """Numbers the states of a countable space from 0. Takes batches of arrays or of tensors."""

    def __init__(self, space: spaces.Space) -> None:
        if not is_countable(space):
            raise UnsupportedError(f"this needs states that can be counted, not {space}.")
        self._digits = [
            (int(start), int(size))
            for leaf in leaves(space_tree(space))
            for start, size in np.broadcast(leaf.start, category_counts(leaf))
        ]
        self.count = prod(size for _, size in self._digits)

    def __call__(self, observation: Tree) -> Any:
        columns = [c for leaf in leaves(observation) for c in leaf.reshape(leaf.shape[0], -1).T]
        number = 0
        for column, (start, size) in zip(columns, self._digits, strict=True):
            number = number * size + (column - start)
        return number
