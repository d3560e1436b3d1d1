"""Any action space as choices that count from zero."""

from functools import partial
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np
from gymnasium import spaces

from deeprl.errors import UserError
from deeprl.spaces.observations import bounds, category_counts, space_parts
from deeprl.trees import Tree, leaves, leaves_like, named_leaves, tree_map

_DEFAULT_BINS = 3
_MOST_WHOLE_VALUES = 1_024


class Choices:
    """A Discrete action is one choice. Any other is factored into one choice for each dimension.

    A dimension of a Box offers `bins` evenly spaced values, its bounds among them. By default that
    is three, or in a Box of whole numbers every one of them, unless there are over 1,024.
    """

    def __init__(self, space: spaces.Space, bins: int | None = None) -> None:
        self.layout = space_parts(space)
        """The space as a tree, whose leaves take the dimensions in turn."""
        self.factored = not isinstance(space, spaces.Discrete)
        parts = named_leaves(self.layout, "action")
        by_part = [_options(part, bins, name) for name, part in parts.items()]
        options = [values for part in by_part for values in part]
        if not options:
            raise UserError(f"The action space {space} offers nothing to choose.")
        self.names = [
            _dimension_name(name, i, len(part))
            for name, part in zip(parts, by_part, strict=True)
            for i in range(len(part))
        ]
        counts = np.array([len(values) for values in options])
        self.shape: tuple[int, ...] = (len(counts),) * self.factored + (int(counts.max()),)
        """Of one state's Q-values and mask. Shorter dimensions are padded to the longest."""
        self.exist = (np.arange(counts.max()) < counts[:, None]).reshape(self.shape)
        self.padded = not self.exist.all()
        self.values = np.zeros(self.shape, np.result_type(*(x.dtype for x in parts.values())))
        """What each choice means to the environment."""
        self.values[self.exist] = np.concatenate(options)
        self._entries = [sum(map(len, part)) for part in by_part]
        self._joined_shape = (sum(self._entries),)
        self._as_they_are = isinstance(space, spaces.Discrete) and not space.start

    def __str__(self) -> str:
        counts = self.exist.sum(-1)
        if self.factored and len(counts) > 1 and not self.padded:
            return f"{self.shape[1]}^{self.shape[0]} actions"
        return f"{' x '.join(map(str, np.ravel(counts)))} actions"

    def decode(self, choices: np.ndarray) -> Tree:
        """A batch of actions in the environment's own space. A Tuple or Dict holds batches."""
        if not self.factored:
            return self.values[choices]
        chosen = self.values[np.arange(len(self.values)), choices]
        return tree_map(lambda part, x: x.astype(part.dtype), self.layout, self.split(chosen))

    def decode_each(self, choices: np.ndarray) -> list[Any]:
        """The same actions one by one, as `step` takes them."""
        if self._as_they_are:
            return choices.tolist()
        actions = self.decode(choices)
        if isinstance(actions, np.ndarray):
            return list(actions) if self.factored else actions.tolist()
        return [tree_map(partial(_row, i), self.layout, actions) for i in range(len(choices))]

    def split(self, columns: Any) -> Tree:
        """An array or tensor with a column for each dimension, in the form of the space."""
        stops = accumulate(prod(part.shape) for part in leaves(self.layout))

        def take(part: Any) -> Any:
            stop = next(stops)
            return columns[:, stop - prod(part.shape) : stop].reshape(-1, *part.shape)

        return tree_map(take, self.layout)

    def mask_parts(self, given: Any) -> list[Any]:
        """A mask that is laid out like a Dict or Tuple action, as a mask for each of its parts."""
        try:
            return leaves_like(self.layout, given)
        except (KeyError, IndexError, TypeError, ValueError):
            names = ", ".join(named_leaves(self.layout, "action"))
            raise ValueError(f"must have a part for each of {names}") from None

    def read_mask(self, given: Any) -> np.ndarray:
        """One mask or a batch. A factored one is its dimensions' masks, in parts or joined."""
        if self.factored:
            given = self._joined(given)
        flat = np.asarray(given, bool)
        if self.factored and flat.shape[-2:] == self.shape and not self.padded:
            flat = flat.reshape(*flat.shape[:-2], -1)
        if flat.shape[-1:] != self._joined_shape:
            raise ValueError(f"must have {sum(self._entries)} entries")
        mask = flat
        if self.factored:
            mask = np.zeros(flat.shape[:-1] + self.shape, bool)
            mask[..., self.exist] = flat
        # The first test is the quick one, and settles the usual case.
        if not (np.count_nonzero(mask) if mask.ndim == 1 else mask.any(-1).all()):
            raise ValueError("must allow at least one action")
        return mask

    def _joined(self, given: Any) -> Any:
        if isinstance(self.layout, spaces.Space) or not _has_parts(given):
            return _side_by_side(given)
        if isinstance(self.layout, tuple) and len(given) == len(self.names) != len(self.layout):
            return _side_by_side(given)  # a mask for each dimension
        parts = [None if x is None else _side_by_side(x) for x in self.mask_parts(given)]
        batch = next((np.shape(part)[:-1] for part in parts if part is not None), ())
        # As in Gymnasium, a part with no mask of its own has None.
        filled = [
            np.ones((*batch, entries), bool) if part is None else part
            for part, entries in zip(parts, self._entries, strict=True)
        ]
        if [np.shape(part)[-1:] for part in filled] != [(n,) for n in self._entries]:
            raise ValueError(f"must have parts of {', '.join(map(str, self._entries))} entries")
        return np.concatenate(filled, axis=-1)


def masked(q: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    return q if mask is None else np.where(mask, q, -np.inf)


def _has_parts(mask: Any) -> bool:
    if isinstance(mask, tuple) and mask:
        return mask[0] is None or isinstance(mask[0], dict | tuple) or np.ndim(mask[0]) > 0
    return isinstance(mask, dict)


def _side_by_side(mask: Any) -> Any:
    if isinstance(mask, tuple) and _has_parts(mask):
        return np.concatenate([_side_by_side(part) for part in mask], axis=-1)
    return mask


def _row(index: int, part: spaces.Space, batch: np.ndarray) -> Any:
    return int(batch[index]) if isinstance(part, spaces.Discrete) else batch[index, ...]


def _dimension_name(path: str, index: int, count: int) -> str:
    key = path.partition(".")[2]
    if not key:
        return f"a{index}"
    return f"{'a' * key[0].isdigit()}{key}{f'.{index}' * (count > 1)}"


def _options(space: spaces.Space, bins: int | None, name: str) -> list[np.ndarray]:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return [s + np.arange(n) for s, n in np.broadcast(space.start, category_counts(space))]
    if isinstance(space, spaces.MultiBinary):
        return [np.arange(2)] * int(np.prod(space.shape))
    if not isinstance(space, spaces.Box):
        raise UserError(
            "Actions must be Discrete, MultiDiscrete, MultiBinary or a bounded Box, alone or in "
            f"Tuples and Dicts, but {name} is {space}. Add a wrapper that converts it to "
            "env.wrappers."
        )
    low, high, bounded = bounds(space)
    if not bounded.all():
        raise UserError(
            f"Actions of {space} have no bounds, so they cannot be cut into bins. "
            f"Give the space of {name} finite bounds."
        )
    grid = np.linspace(low, high, bins or _DEFAULT_BINS, axis=1)
    if np.dtype(space.dtype).kind == "f":
        return [np.unique(values) for values in grid]
    return [
        np.arange(values[0], values[-1] + 1)
        if bins is None and values[-1] - values[0] < _MOST_WHOLE_VALUES
        else np.unique(values.round())
        for values in grid
    ]
