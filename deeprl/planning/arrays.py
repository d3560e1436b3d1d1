"""MDPs from the arrays that MDP toolboxes hold."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

from deeprl.errors import UserError
from deeprl.planning.mdp import MDP


def mdp_from_arrays(
    P: Any, R: Any, start: Any = None, ends: Collection[int] = (), gamma: float = 1.0
) -> MDP:
    """An MDP from transition probabilities `P` and rewards `R`, as MDP toolboxes hold them.

    `P[a][s, s']` is an array, or a list of matrices that may be sparse.

    `R` is by (s, a), by (s,), or like `P`. A row of zeros in `P`, or a reward of -inf by (s, a),
    means that the action is not allowed. A state that only leads to itself and pays nothing is an
    end state, as are `ends`. `start` is a state, or probabilities in a dict or an array; by default
    all states but the ends are equally likely.
    """
    moves = _stacked(P, "P")
    states = moves.shape[1]
    actions = moves.shape[0] // states
    action, state = np.divmod(moves.tocoo().row, states)
    successor, probability = moves.indices, moves.data
    reward, allowed = _rewards(R, (actions, states), action, state, successor)

    given_start = _start(start, states)
    is_end = np.ones(states, bool)
    is_end[state[allowed & ((successor != state) | (reward != 0))]] = False
    # An episode cannot start in an end state, so such a state stays an ordinary one.
    is_end[state[allowed & (is_end.all() if given_start is None else given_start[state] > 0)]] = 0
    is_end[_numbers(list(ends), states, "ends")] = True
    if is_end.all():
        raise UserError("Every state is an end state, so there is nothing to decide.")

    kept = allowed & ~is_end[state]
    return MDP.from_outcomes(
        range(states),
        range(actions),
        ~is_end / np.count_nonzero(~is_end) if given_start is None else given_start,
        gamma,
        state[kept],
        action[kept],
        probability=probability[kept],
        successor=successor[kept],
        reward=reward[kept],
        terminal=is_end[successor[kept]],
    )


def _numeric(given: Any) -> Any:
    return given if issparse(given) else np.asarray(given, float)


def _stacked(matrices: Any, name: str) -> csr_array:
    """One matrix, with row a * states + s."""
    try:
        parts: list[Any] = [csr_array(x, dtype=float) for x in map(_numeric, matrices)]
    except (TypeError, ValueError):
        parts = []
    shapes = {part.shape for part in parts}
    if not parts or shapes != {(parts[0].shape[0],) * 2} or not parts[0].shape[0]:
        found = f", not {len(parts)} of shape {' and '.join(map(str, shapes))}" if parts else ""
        raise UserError(
            f"{name} must be by (action, state, next state): a square matrix of numbers for each "
            f"action{found}. If yours is by (state, action, next state), swap its first two axes."
        )
    stacked = vstack(parts).tocsr(copy=True)
    stacked.sum_duplicates()
    stacked.eliminate_zeros()
    return stacked


def _rewards(
    R: Any, shape: tuple[int, int], action: np.ndarray, state: np.ndarray, successor: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The reward of each outcome, and whether its action is allowed."""
    actions, states = shape
    try:
        by_outcome = not issparse(R) and np.ndim(R[0]) == 2 and not isinstance(R, np.matrix)
        table = None if by_outcome else _numeric(R)
    except (TypeError, ValueError, LookupError):
        raise UserError("R must be an array of numbers, or a matrix for each action.") from None
    if table is None:
        stacked = _stacked(R, "R")
        if stacked.shape == (actions * states, states):
            return stacked[action * states + state, successor], np.ones(len(state), bool)
        found: tuple[int, ...] = (len(R), *np.shape(R[0]))
    elif (found := table.shape) in ((states, actions), (states, 1), (states,)):
        table = table if isinstance(table, np.ndarray) else table.toarray().astype(float)
        reward = np.broadcast_to(table.reshape(states, -1), (states, actions))[state, action]
        return reward, (reward != -np.inf) | (found != (states, actions))
    raise UserError(
        f"R has the shape {found}. With {states} states and {actions} actions it must be "
        f"{(states, actions)}, {(states,)} or {(actions, states, states)}."
    )


def _start(start: Any, states: int) -> np.ndarray | None:
    if start is None:
        return None
    if not isinstance(start, Mapping) and np.shape(start) == (states,):
        return np.asarray(start, float)
    chances = start if isinstance(start, Mapping) else {start: 1} if np.isscalar(start) else None
    if chances is None:
        raise UserError(f"start must be a state, or a probability for each of {states} states.")
    return np.bincount(_numbers(list(chances), states, "start"), list(chances.values()), states)


def _numbers(given: list[Any], states: int, name: str) -> np.ndarray:
    for state in given:
        if isinstance(state, bool) or not (
            isinstance(state, int | np.integer) and 0 <= state < states
        ):
            raise UserError(f"{name} must name states from 0 to {states - 1}, not {state!r}.")
    return np.array(given, int)
