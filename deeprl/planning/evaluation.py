"""Policy evaluation: V = R_π + γ T_π V, solved exactly."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deeprl.errors import UserError
from deeprl.planning.equations import solve
from deeprl.planning.mdp import EPSILON, MDP, pair_name
from deeprl.planning.undiscounted import chain, endless_states, unbounded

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
        V[passing] = solve(mdp.gamma * T[passing][:, passing], R[passing])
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
        raise UserError(f"The policy has no valid choice in state {mdp.states[wrong.argmax()]!r}.")
    return pi / total[mdp.pair_state]


def _state_sum(mdp: MDP, amounts: np.ndarray) -> np.ndarray:
    return np.bincount(mdp.pair_state, amounts, len(mdp.states))
