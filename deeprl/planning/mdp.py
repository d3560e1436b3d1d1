"""A finite MDP, held sparsely."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from deeprl.errors import UserError

_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class MDP:
    """States and actions are numbered by their place in `states` and `actions`.

    The outcomes of action a in state s are entries `first[p]` up to `first[p + 1]` of the four
    outcome arrays, where p = a * len(states) + s. An action with no outcomes is not allowed there,
    and a state with no allowed action is an end state.
    """

    states: Sequence[Hashable]
    actions: Sequence[Hashable]
    start: np.ndarray
    """The probability of starting in each state."""
    gamma: float
    first: np.ndarray
    probability: np.ndarray
    successor: np.ndarray
    reward: np.ndarray
    terminal: np.ndarray

    def __post_init__(self) -> None:
        if not 0 <= self.gamma <= 1:
            raise UserError(f"gamma must lie between 0 and 1, not {self.gamma}.")
        for bad, problem in (
            (~(self.probability >= 0), "a negative probability"),
            (~np.isfinite(self.reward), "a reward that is not finite"),
        ):
            if bad.any():
                pair = np.searchsorted(self.first, bad.argmax(), "right") - 1
                raise UserError(f"{self.name_pair(int(pair))} has {problem}.")
        total = self._per_pair(self.probability)
        if (wrong := self.allowed & ~(abs(total - 1) <= _TOLERANCE)).any():
            raise UserError(
                f"{self.name_pair(int(wrong.argmax()))} has probabilities that sum to "
                f"{total.flat[wrong.argmax()]:.7g}, not 1."
            )
        if not (abs(self.start.sum() - 1) <= _TOLERANCE and self.start.min() >= 0):
            raise UserError(f"The start probabilities sum to {self.start.sum():.7g}, not 1.")
        if (over := self.ends & (self.start > 0)).any():
            raise UserError(f"The start state {self.states[over.argmax()]!r} is an end state.")

    def __repr__(self) -> str:
        return f"MDP({len(self.states)} states, {len(self.actions)} actions, gamma={self.gamma})"

    @cached_property
    def allowed(self) -> np.ndarray:
        """By (action, state), as are R, Q and `can_end`: a maximum over actions is fastest so."""
        return (np.diff(self.first) > 0).reshape(len(self.actions), len(self.states))

    @cached_property
    def ends(self) -> np.ndarray:
        return self.allowed.sum(0) == 0

    @cached_property
    def R(self) -> np.ndarray:
        """The expected reward."""
        return self._per_pair(self.probability * self.reward)

    @cached_property
    def can_end(self) -> np.ndarray:
        return self._per_pair(self.probability * self.terminal) > 0

    @cached_property
    def T(self) -> csr_array:
        """Row p has the probability of going on from each next state."""
        goes_on = self.probability * ~self.terminal
        shape = self.allowed.size, len(self.states)
        matrix = csr_array((goes_on, self.successor.copy(), self.first.copy()), shape)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix

    def backup(self, values: np.ndarray, rewards: np.ndarray | None = None) -> np.ndarray:
        """Q(s, a) = R(s, a) + γ Σ T(s, a, s') V(s'), and -inf where a is not allowed."""
        q = (self.T @ (self.gamma * values)).reshape(self.allowed.shape)
        q += self.R if rewards is None else rewards
        q.flat[self._forbidden] = -np.inf
        return q

    def draw_start(self, uniform: float) -> int:
        """The start state for a number drawn from [0, 1)."""
        states, thresholds = self._starts
        return states.item(thresholds.searchsorted(uniform, "right"))

    def with_gamma(self, gamma: float) -> "MDP":
        return self if gamma == self.gamma else replace(self, gamma=gamma)

    def name_pair(self, pair: int) -> str:
        action, state = divmod(pair, len(self.states))
        return f"Action {self.actions[action]!r} in state {self.states[state]!r}"

    @cached_property
    def _starts(self) -> tuple[np.ndarray, np.ndarray]:
        states = np.flatnonzero(self.start)
        return states, self.start[states].cumsum()[:-1]

    @cached_property
    def _forbidden(self) -> np.ndarray:
        # An end state keeps Q = 0 for all actions, so that its value is 0.
        return np.flatnonzero(~self.allowed & ~self.ends)

    def _per_pair(self, amounts: np.ndarray) -> np.ndarray:
        sums = np.zeros(self.allowed.shape)
        sums[self.allowed] = np.add.reduceat(amounts, self.first[:-1][self.allowed.ravel()])
        return sums
