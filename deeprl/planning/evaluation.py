"""Policy evaluation: V = R_π + γ T_π V, solved exactly."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import eye_array
from scipy.sparse.linalg import spsolve

from deeprl.errors import UserError
from deeprl.planning.mdp import MDP
from deeprl.planning.undiscounted import chain, endless_states, unbounded

PolicyLike = ArrayLike | Mapping[Any, Any] | Callable[[Any], Any] | None


def policy_evaluation(
    mdp: MDP, policy: PolicyLike = None, horizon: int | None = None
) -> np.ndarray:
    """The value of each state under `policy`, counting `horizon` steps at most.

    The policy is a dict or function from state to action, an array of action numbers, an array of
    probabilities by (state, action), or None for uniformly random play.
    """
    pi = _probabilities(mdp, policy)
    R, T = (pi * mdp.R).sum(0), chain(mdp, pi)
    V = np.zeros(len(mdp.states))
    if horizon is not None:
        for _ in range(horizon):
            V = R + mdp.gamma * (T @ V)
        return V

    passing = ~mdp.ends
    if mdp.gamma == 1:
        endless = endless_states(mdp, pi)
        if (earning := endless & (abs(R) > 1e-12 * abs(mdp.R).max())).any():
            raise unbounded(mdp, *np.argwhere(earning & (pi * mdp.R != 0))[0])
        passing = ~endless
    if passing.any():
        equations = eye_array(passing.sum()) - mdp.gamma * T[passing][:, passing]
        V[passing] = spsolve(equations.tocsc(), R[passing])
    return V


def _probabilities(mdp: MDP, policy: PolicyLike) -> np.ndarray:
    """π by (action, state), with zeros in end states."""
    if policy is None:
        return mdp.allowed / mdp.allowed.sum(0).clip(1)
    if isinstance(policy, Mapping) or callable(policy):
        choose = policy.get if isinstance(policy, Mapping) else policy
        number = {action: index for index, action in enumerate(mdp.actions)}
        pairs = zip(mdp.states, mdp.ends, strict=True)
        policy = [0 if end else number.get(choose(state), -1) for state, end in pairs]
    given = np.asarray(policy)
    if given.shape not in (mdp.ends.shape, mdp.allowed.T.shape):
        raise UserError(f"A policy of shape {given.shape} does not fit {mdp}.")
    pi = given.T if given.ndim == 2 else np.arange(len(mdp.actions))[:, None] == given
    pi = pi.astype(float) * ~mdp.ends
    if (forbidden := (pi != 0) & ~mdp.allowed).any():
        raise UserError(f"{mdp.name_pair(int(forbidden.argmax()))} is not allowed.")
    if (wrong := ~mdp.ends & ~(np.isclose(pi.sum(0), 1) & (pi >= 0).all(0))).any():
        raise UserError(f"The policy has no valid choice in state {mdp.states[wrong.argmax()]!r}.")
    return pi
