"""Policy evaluation: V = R_π + γ T_π V, solved exactly."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.sparse.linalg import splu

from deeprl.errors import UserError
from deeprl.planning.mdp import EPSILON, MDP, pair_name
from deeprl.planning.undiscounted import chain, endless_states, unbounded

_FEW_STATES = 2_000
_CHECKS, _SWEEPS_BETWEEN_CHECKS = 200, 50
PolicyLike = ArrayLike | Mapping[Any, Any] | Callable[[Any], Any] | None


def policy_evaluation(
    mdp: MDP, policy: PolicyLike = None, horizon: int | None = None
) -> np.ndarray:
    """The value of each state under `policy`, counting `horizon` steps at most.

    The policy is a dict or function from state to action, an array of action numbers, an array of
    probabilities by (state, action), or None for uniformly random play.
    """
    return values_of(mdp, _probabilities(mdp, policy), horizon)


def values_of(mdp: MDP, pi: np.ndarray, horizon: int | None = None) -> np.ndarray:
    """`pi` has the probability of each pair."""
    paid = pi * mdp.R
    R, T = _state_sum(mdp, paid), chain(mdp, pi)
    V = np.zeros(len(mdp.states))
    if horizon is not None:
        for _ in range(horizon):
            V = R + mdp.gamma * (T @ V)
        return V

    passing = ~mdp.ends
    if mdp.gamma == 1:
        endless = endless_states(mdp, pi)
        if (earning := endless & (abs(R) > 4 * EPSILON * _state_sum(mdp, abs(paid)))).any():
            raise unbounded(mdp, earning[mdp.pair_state] & (paid != 0))
        passing = ~endless
    if passing.any():
        V[passing] = _solve(mdp.gamma * T[passing][:, passing], R[passing])
    return V


def _probabilities(mdp: MDP, policy: PolicyLike) -> np.ndarray:
    if policy is None:
        return 1 / np.diff(mdp.first_pair)[mdp.pair_state]
    if isinstance(policy, Mapping) or callable(policy):
        choose = policy.get if isinstance(policy, Mapping) else policy
        number = {action: index for index, action in enumerate(mdp.actions)}
        pairs = zip(mdp.states, mdp.ends, strict=True)
        policy = [0 if end else number.get(choose(state), -1) for state, end in pairs]
    given = np.asarray(policy)
    if given.shape == (len(mdp.states), len(mdp.actions)):
        pi = given[mdp.pair_state, mdp.pair_action].astype(float)
        named = np.count_nonzero(given, axis=1)
    elif given.shape == mdp.ends.shape:
        pi = (given[mdp.pair_state] == mdp.pair_action).astype(float)
        named = np.isin(given, np.arange(len(mdp.actions)))
    else:
        raise UserError(f"A policy of shape {given.shape} does not fit {mdp}.")
    if (forbidden := ~mdp.ends & (named > _state_sum(mdp, pi != 0))).any():
        state = forbidden.argmax()
        chosen = np.flatnonzero(given[state]) if given.ndim == 2 else [int(given[state])]
        action = mdp.actions[np.setdiff1d(chosen, mdp.pair_action[mdp.pair_state == state])[0]]
        raise UserError(f"{pair_name(mdp.states[state], action)} is not allowed.")
    total = _state_sum(mdp, pi)
    if (wrong := ~mdp.ends & (~np.isclose(total, 1) | mdp.state_max(pi < 0))).any():
        name = mdp.states[int(wrong.argmax())]
        raise UserError(f"The policy has no valid choice in state {name!r}.")
    return pi / total[mdp.pair_state]


def _state_sum(mdp: MDP, amounts: np.ndarray) -> np.ndarray:
    return np.bincount(mdp.pair_state, amounts, len(mdp.states))


def _solve(T: csr_array, R: np.ndarray) -> np.ndarray:
    """The V for which V = R + T V, to within rounding."""
    # Where states are linked at random, factors fill up with the square of the states. A grid,
    # whose width is about the root of its states, still factors well.
    is_tangled = len(R) > _FEW_STATES and width(T) > 5 * len(R) ** 0.5
    if is_tangled and (V := _by_sweeps(T, R)) is not None:
        return V
    return _by_factors(T, R)


def width(moves: csr_array) -> int:
    """The most states at one distance from a state of the largest strongly connected group."""
    _, group = connected_components(moves, connection="strong")
    source = int((group == np.bincount(group).argmax()).argmax())
    steps = dijkstra(moves, indices=[source], unweighted=True, min_only=True)
    return int(np.bincount(steps[np.isfinite(steps)].astype(int)).max())


def _by_sweeps(T: csr_array, R: np.ndarray) -> np.ndarray | None:
    V = R
    for _ in range(_CHECKS):
        for _ in range(_SWEEPS_BETWEEN_CHECKS):
            previous, V = V, R + T @ V
        if (abs(V - previous) <= EPSILON * (abs(R) + T @ abs(previous))).all():
            return V
    return None


def _by_factors(T: csr_array, R: np.ndarray) -> np.ndarray:
    equations = (eye_array(len(R)) - T).tocsc()
    try:
        # With pivots on the diagonal, a state's value is computed from the states that it can
        # reach and no others, whose rewards may be so large as to swamp it.
        factors = splu(equations, diag_pivot_thresh=0)
    except RuntimeError:
        raise UserError(
            "A loop in this MDP ends too rarely for its value to be computed. Lower gamma."
        ) from None
    V = factors.solve(R)
    return V + factors.solve(R - equations @ V)
