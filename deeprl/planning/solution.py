"""What a planner returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from deeprl.planning.mdp import MDP, is_wasteful


@dataclass(frozen=True, eq=False)
class Solution:
    """The optimal values and policy of an MDP."""

    mdp: MDP
    values: np.ndarray
    """The value of each state."""
    pair_q: np.ndarray
    policy: np.ndarray
    """For each state, the place of its best action in `mdp.actions`."""
    iterations: int
    """The number of sweeps and policy improvements that were made."""

    @cached_property
    def q(self) -> "np.ndarray | SparseQ":
        """Q-values by (state, action), with -inf where not allowed and 0 in an end state."""
        return self._table(self.mdp.pair_action, len(self.mdp.actions))

    @property
    def q_by_choice(self) -> "np.ndarray | SparseQ":
        """`q`, with the actions numbered as the MDP's environment numbers them."""
        return self._table(self.mdp.pair_choice, self.mdp.choices)

    @property
    def start_value(self) -> float:
        """The expected return of an episode."""
        return float(self.mdp.start @ self.values)

    def _table(self, columns: np.ndarray, width: int) -> "np.ndarray | SparseQ":
        table = SparseQ(self.mdp.first_pair, columns, self.pair_q, width)
        return table if is_wasteful(len(table) * width, len(columns)) else np.asarray(table)


@dataclass(frozen=True, eq=False)
class SparseQ(np.lib.mixins.NDArrayOperatorsMixin):
    """Stands in for an array of Q-values that would be huge, and nearly all -inf.

    Indexing, `max(1)` and `argmax(1)` make only the rows that they need. Any other use makes all.
    """

    first: np.ndarray
    columns: np.ndarray
    entries: np.ndarray
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    def __len__(self) -> int:
        return len(self.first) - 1

    def __getitem__(self, index: Any) -> Any:
        states, actions = index if isinstance(index, tuple) else (index, slice(None))
        low, high = self.first[:-1][states], self.first[1:][states]
        if isinstance(states, slice) or isinstance(actions, slice):
            if isinstance(actions, slice) and actions == slice(None):
                return self._rows(low.ravel(), high.ravel()).reshape(*low.shape, self.width)
            actions = np.arange(self.width)[actions]
            low, high = (x.reshape(x.shape + (1,) * actions.ndim) for x in (low, high))
        return np.vectorize(self._entry, [float])(low, high, actions)[()]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        arrays = [x[:] if isinstance(x, SparseQ) else x for x in inputs]
        return getattr(ufunc, method)(*arrays, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(self[:], name)

    def argmax(self, axis: int | None = None, **options: Any) -> Any:
        if axis not in (1, -1) or any(options.values()):
            return self[:].argmax(axis, **options)
        rows = zip(self.first[:-1], self.first[1:], strict=True)
        best = [self.columns[a + self.entries[a:b].argmax()] if a < b else 0 for a, b in rows]
        return np.array(best)

    def max(self, axis: int | None = None, **options: Any) -> Any:
        if axis not in (1, -1) or any(options.values()):
            return self[:].max(axis, **options)
        return self[np.arange(len(self)), self.argmax(1)]

    def _rows(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        counts = high - low
        rows = np.where(counts > 0, -np.inf, 0.0)[:, None].repeat(self.width, axis=1)
        pairs = np.arange(counts.sum()) + (high - counts.cumsum()).repeat(counts)
        rows[np.arange(len(rows)).repeat(counts), self.columns[pairs]] = self.entries[pairs]
        return rows

    def _entry(self, low: int, high: int, action: int) -> float:
        found = self.entries[low:high][self.columns[low:high] == range(self.width)[action]]
        return found[0] if len(found) else -np.inf if low < high else 0.0
