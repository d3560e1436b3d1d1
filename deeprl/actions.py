"""Any action space as choices that count from zero."""

from typing import Any

import numpy as np
from gymnasium import spaces

from deeprl.errors import UserError
from deeprl.spaces import bounds


class Choices:
    """A Discrete action is one choice. Any other is factored into one choice for each dimension.

    A dimension of a Box offers `bins` evenly spaced values, its bounds among them.
    """

    def __init__(self, space: spaces.Space, bins: int) -> None:
        self._space = space
        self.factored = not isinstance(space, spaces.Discrete)
        options = _options(space, bins)
        counts = np.array([len(values) for values in options])
        self.shape: tuple[int, ...] = (len(counts),) * self.factored + (int(counts.max()),)
        """Of one state's Q-values and mask. Shorter dimensions are padded to the longest."""
        self.exist = (np.arange(counts.max()) < counts[:, None]).reshape(self.shape)
        self.padded = not self.exist.all()
        self.values = np.zeros(self.shape, space.dtype)
        """What each choice means to the environment."""
        self.values[self.exist] = np.concatenate(options)

    def __str__(self) -> str:
        counts = self.exist.sum(-1)
        if self.factored and len(counts) > 1 and not self.padded:
            return f"{self.shape[1]}^{self.shape[0]} actions"
        return f"{' x '.join(map(str, np.ravel(counts)))} actions"

    def decode(self, choices: np.ndarray) -> np.ndarray:
        """A batch of actions in the environment's own space."""
        if not self.factored:
            return self.values[choices]
        chosen = self.values[np.arange(len(self.values)), choices]
        return chosen.reshape(len(choices), *(self._space.shape or ()))

    def read_mask(self, given: Any) -> np.ndarray:
        """One mask or a batch. A factored one is its dimensions' masks, in a tuple or joined."""
        if self.factored and isinstance(given, tuple) and given and np.ndim(given[0]):
            given = np.concatenate(given, axis=-1)
        flat = np.asarray(given, bool)
        if self.factored and flat.shape[-2:] == self.shape and not self.padded:
            flat = flat.reshape(*flat.shape[:-2], -1)
        if flat.shape[-1:] != (entries := np.count_nonzero(self.exist),):
            raise ValueError(f"must have {entries} entries")
        mask = flat
        if self.factored:
            mask = np.zeros(flat.shape[:-1] + self.shape, bool)
            mask[..., self.exist] = flat
        # The first test is the quick one, and settles the usual case.
        if not (np.count_nonzero(mask) if mask.ndim == 1 else mask.any(-1).all()):
            raise ValueError("must allow at least one action")
        return mask


def best_choices(q: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    return masked(q, mask).argmax(-1)


def masked(q: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    return q if mask is None else np.where(mask, q, -np.inf)


def _options(space: spaces.Space, bins: int) -> list[np.ndarray]:
    if isinstance(space, spaces.Discrete):
        return [space.start + np.arange(space.n)]
    if isinstance(space, spaces.MultiDiscrete):
        return [s + np.arange(n) for s, n in zip(space.start.flat, space.nvec.flat, strict=True)]
    if isinstance(space, spaces.MultiBinary):
        return [np.arange(2)] * int(np.prod(space.shape))
    if not isinstance(space, spaces.Box):
        raise UserError(
            f"Actions must be Discrete, MultiDiscrete, MultiBinary or a bounded Box, not {space}. "
            "Add a wrapper that converts them to env.wrappers."
        )
    low, high, bounded = bounds(space)
    if not bounded.all():
        raise UserError(
            f"Actions of {space} have no bounds, so they cannot be cut into bins. "
            "Give the space finite bounds."
        )
    grid = np.linspace(low, high, bins, axis=1)
    whole = np.dtype(space.dtype).kind != "f"
    return [np.unique(values.round() if whole else values) for values in grid]
