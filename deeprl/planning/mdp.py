"""A finite MDP, held sparsely."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from deeprl.errors import UserError

EPSILON = float(np.finfo(float).eps)
_TOLERANCE = 1e-6
_FEW_ACTIONS = 8


def is_wasteful(cells: int, used: int) -> bool:
    """Whether a table is both large and nine tenths empty."""
    return cells > max(1_000_000, 10 * used)


def pair_name(state: Hashable, action: Hashable) -> str:
    return f"Action {action!r} in state {state!r}"


@dataclass(frozen=True, eq=False, repr=False)
class MDP:
    """A finite Markov decision process. Make one with `read_mdp` or an `mdp_from_` function.

    States and actions are numbered by their place in `states` and `actions`.

    A pair is a state with an action that it allows. Pairs are sorted by state and then by action,
    and R, T and Q have an entry for each, so their size does not depend on how actions are named.
    A state with no pair is an end state. The outcomes of pair p are entries `first[p]` up to
    `first[p + 1]` of the four outcome arrays.
    """

    states: Sequence[Hashable]
    """The names of the states."""
    actions: Sequence[Hashable]
    """The names of the actions."""
    start: np.ndarray
    """The probability of starting in each state."""
    gamma: float
    """The discount."""
    pair_state: np.ndarray
    pair_action: np.ndarray
    first: np.ndarray
    probability: np.ndarray
    successor: np.ndarray
    reward: np.ndarray
    terminal: np.ndarray
    numbered_by_name: bool = False
    """Whether an environment must number actions as `actions` does, however many there are."""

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
        total = self._sum_outcomes(self.probability)
        if (wrong := ~(abs(total - 1) <= _TOLERANCE)).any():
            raise UserError(
                f"{self.name_pair(int(wrong.argmax()))} has probabilities that sum to "
                f"{total[wrong.argmax()]:.7g}, not 1."
            )
        if not (abs(self.start.sum() - 1) <= _TOLERANCE and self.start.min() >= 0):
            raise UserError(f"The start probabilities sum to {self.start.sum():.7g}, not 1.")
        if (over := self.ends & (self.start > 0)).any():
            raise UserError(f"The start state {self.states[int(over.argmax())]!r} is an end state.")

    @classmethod
    def from_outcomes(
        cls,
        states: Sequence[Hashable],
        actions: Sequence[Hashable],
        start: np.ndarray,
        gamma: float,
        state: np.ndarray,
        action: np.ndarray,
        **outcomes: Any,
    ) -> "MDP":
        """An MDP from arrays that have an entry for each outcome, in any order."""
        pairs = state.astype(np.int64) * len(actions) + action
        order = pairs.argsort(kind="stable")
        first = np.flatnonzero(np.diff(pairs[order], prepend=-1, append=-1)).astype(np.int32)
        leading = order[first[:-1]]
        ordered = {name: column[order] for name, column in outcomes.items()}
        return cls(states, actions, start, gamma, state[leading], action[leading], first, **ordered)

    def __repr__(self) -> str:
        return f"MDP({len(self.states)} states, {len(self.actions)} actions, gamma={self.gamma})"

    @cached_property
    def first_pair(self) -> np.ndarray:
        """State s has the pairs from `first_pair[s]` up to `first_pair[s + 1]`."""
        return self.pair_state.searchsorted(np.arange(len(self.states) + 1))

    @cached_property
    def ends(self) -> np.ndarray:
        """Whether each state is an end state."""
        return np.diff(self.first_pair) == 0

    @cached_property
    def pair_choice(self) -> np.ndarray:
        """The number by which an environment knows each pair's action.

        Where states have their own action names, a number for each name would make every mask and
        table grow with the square of the states. Each state then counts its actions from 0.
        """
        states = len(self.states)
        if self.numbered_by_name or not is_wasteful(
            states * len(self.actions), states * self._most_actions
        ):
            return self.pair_action
        return np.arange(len(self.pair_state)) - self.first_pair[self.pair_state]

    @property
    def choices(self) -> int:
        """The size of an environment's action space."""
        return len(self.actions) if self.pair_choice is self.pair_action else self._most_actions

    def action_name(self, state: int, choice: int) -> Hashable:
        """The name of the action that an environment or agent calls `choice` in that state."""
        return self.actions[self.pair_action[self.find_pair(state, choice)]]

    def find_pair(self, state: int, choice: int) -> int:
        low, high = self.first_pair[state : state + 2].tolist()
        if choice not in (offered := self.pair_choice[low:high].tolist()):
            by_name = self.pair_choice is self.pair_action and 0 <= choice < len(self.actions)
            name = self.actions[choice] if by_name else choice
            raise UserError(f"{pair_name(self.states[state], name)} is not allowed.")
        return low + offered.index(choice)

    def mask(self, state: int) -> np.ndarray:
        """1 for each action that the state allows, and 0 for the others."""
        mask = np.zeros(self.choices, np.int8)
        mask[self.pair_choice[self.first_pair[state] : self.first_pair[state + 1]]] = 1
        return mask

    @cached_property
    def R(self) -> np.ndarray:
        """The expected reward. That of a fair gamble is exactly 0, whatever the rounding."""
        paid = self._exact_probability() * self.reward
        mean, size = self._sum_outcomes(paid), self._sum_outcomes(np.abs(paid, out=paid))
        return np.where(abs(mean) > 4 * EPSILON * size, mean, 0)

    @cached_property
    def can_end(self) -> np.ndarray:
        return np.logical_or.reduceat(self.terminal & (self.probability > 0), self.first[:-1])

    @cached_property
    def T(self) -> csr_array:
        """Row p has the probability of going on from each next state."""
        goes_on = self._exact_probability() * ~self.terminal
        shape = len(self.pair_state), len(self.states)
        matrix = csr_array((goes_on, self.successor.copy(), self.first.copy()), shape)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix

    def backup(self, values: np.ndarray, rewards: np.ndarray | None = None) -> np.ndarray:
        """Q(s, a) = R(s, a) + γ Σ T(s, a, s') V(s')"""
        q = self.T @ (self.gamma * values)
        q += self.R if rewards is None else rewards
        return q

    def rounding(self, values: np.ndarray, rewards: np.ndarray | None = None) -> np.ndarray:
        """The most by which rounding can move each entry of `backup`.

        It follows from the pair's own terms, so a huge reward elsewhere cannot hide a small one.
        """
        size = self.backup(abs(values), abs(self.R if rewards is None else rewards))
        size *= EPSILON * (np.diff(self.T.indptr) + 1)
        return size

    def state_max(self, amounts: np.ndarray) -> np.ndarray:
        """The largest of each state's pairs' `amounts`, and 0 in an end state."""
        largest, width = np.zeros(len(self.states), amounts.dtype), self._most_actions
        if width <= _FEW_ACTIONS and len(amounts) == width * len(self._live_starts):
            largest[self._live] = reduce(np.maximum, amounts.reshape(-1, width).T)  # it is faster
        else:
            largest[self._live] = np.maximum.reduceat(amounts, self._live_starts)
        return largest

    def state_argmax(self, amounts: np.ndarray) -> np.ndarray:
        """Each state's first pair with the largest amount, and -1 in an end state."""
        largest = np.flatnonzero(amounts == self.state_max(amounts)[self.pair_state])
        pairs = np.full(len(self.states), -1)
        pairs[self._live] = largest[largest.searchsorted(self._live_starts)]
        return pairs

    def draw_start(self, uniform: float) -> int:
        """The start state for a number drawn from [0, 1)."""
        states, thresholds = self._starts
        return states.item(thresholds.searchsorted(uniform, "right"))

    def with_gamma(self, gamma: float) -> "MDP":
        """The same MDP with another discount."""
        return self if gamma == self.gamma else replace(self, gamma=gamma)

    def name_pair(self, pair: int) -> str:
        return pair_name(self.states[self.pair_state[pair]], self.actions[self.pair_action[pair]])

    @cached_property
    def _starts(self) -> tuple[np.ndarray, np.ndarray]:
        states = np.flatnonzero(self.start)
        return states, self.start[states].cumsum()[:-1]

    @cached_property
    def _most_actions(self) -> int:
        return int(np.diff(self.first_pair).max())

    @cached_property
    def _live(self) -> np.ndarray:
        return ~self.ends

    @cached_property
    def _live_starts(self) -> np.ndarray:
        return self.first_pair[:-1][self._live]

    def _exact_probability(self) -> np.ndarray:
        """Three times 0.3333334 must not make a loop pay interest."""
        total = self._sum_outcomes(self.probability)
        if (abs(total - 1) <= EPSILON).all():
            return self.probability
        return self.probability / total.repeat(np.diff(self.first))

    def _sum_outcomes(self, amounts: np.ndarray) -> np.ndarray:
        return np.add.reduceat(amounts, self.first[:-1])
