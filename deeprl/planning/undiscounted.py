"""What γ = 1 needs beyond the Bellman equations: walks that never end must earn nothing."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from deeprl.errors import UserError
from deeprl.planning.mdp import MDP


def unbounded(mdp: MDP, action: int, state: int) -> UserError:
    return UserError(
        f"{mdp.name_pair(action * len(mdp.states) + state)} can be repeated for ever, and its "
        "rewards never stop adding up, so with gamma 1 values are unbounded. "
        "Lower gamma, or let the loop end."
    )


def chain(mdp: MDP, weights: np.ndarray) -> csr_array:
    """P(s, s') = Σ_a weights(a, s) T(s, a, s')."""
    pairs = np.flatnonzero(weights).astype(np.int32)
    shape = len(mdp.states), weights.size
    entries = weights.flat[pairs].astype(float)
    return csr_array((entries, (pairs % len(mdp.states), pairs)), shape) @ mdp.T


def endless_states(mdp: MDP, policy: np.ndarray) -> np.ndarray:
    """The states that `policy`, by (action, state), returns to for ever once it is there."""
    steps = chain(mdp, policy).tocoo()
    _, group = connected_components(steps, connection="strong")
    leaves = (mdp.can_end & (policy > 0)).any(0)
    leaves[steps.row[group[steps.row] != group[steps.col]]] = True
    return ~np.isin(group, group[leaves])


def idle_pairs(mdp: MDP) -> np.ndarray:
    """The pairs from which one can go on for ever, or until the end, with no reward."""
    idle = mdp.allowed & (mdp.R == 0)
    while True:
        outside = ~idle.any(0)
        still = idle & ((mdp.T @ outside.astype(float)) == 0).reshape(idle.shape)
        if (still == idle).all():
            return idle
        idle = still


def steer(mdp: MDP, candidates: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """For each state a candidate action that heads for a goal pair, or -1 if none does."""
    goals = goals & candidates
    if not goals.any():
        return np.full(len(mdp.states), -1)
    backwards, sources = chain(mdp, candidates).T, np.flatnonzero(goals.any(0))
    distance = dijkstra(backwards, indices=sources, unweighted=True, min_only=True)
    progress = goals.astype(float)
    for action in range(len(mdp.actions)):
        moves = mdp.T[action * len(distance) : (action + 1) * len(distance)].tocoo()
        closer = moves.data * (distance[moves.col] < distance[moves.row])
        progress[action] += np.bincount(moves.row, closer, len(distance))
    return np.where(np.isfinite(distance), (progress * candidates).argmax(0), -1)


def safe_policy(mdp: MDP) -> np.ndarray:
    """A policy with finite values: it idles where that is free, and heads for an end elsewhere."""
    idle = idle_pairs(mdp)
    policy = np.where(idle.any(0), idle.argmax(0), steer(mdp, mdp.allowed, idle | mdp.can_end))
    if (trapped := (policy < 0) & ~mdp.ends).any():
        every_action = mdp.allowed & trapped
        looping = every_action & endless_states(mdp, every_action) & (mdp.R != 0)
        raise unbounded(mdp, *np.argwhere(looping)[0])
    return policy.clip(0)
