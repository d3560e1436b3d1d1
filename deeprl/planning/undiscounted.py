"""What γ = 1 needs beyond the Bellman equations: walks that never end must earn nothing.

A set of pairs, or a policy's probabilities, is an array with an entry for each pair. A
deterministic policy is also written as each state's pair, with -1 where there is none.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from deeprl.errors import UserError
from deeprl.planning.mdp import MDP


class UnboundedError(UserError):
    pass


def unbounded(mdp: MDP, looping: np.ndarray) -> UnboundedError:
    return UnboundedError(
        f"{mdp.name_pair(int(looping.argmax()))} can be repeated for ever, and its "
        "rewards never stop adding up, so with gamma 1 values are unbounded. "
        "Lower gamma, or let the loop end."
    )


def as_set(mdp: MDP, policy: np.ndarray) -> np.ndarray:
    chosen = np.zeros(len(mdp.pair_state), bool)
    chosen[policy[policy >= 0]] = True
    return chosen


def best_pairs(mdp: MDP, Q: np.ndarray) -> np.ndarray:
    return mdp.state_max(Q)[mdp.pair_state] == Q


def chain(mdp: MDP, weights: np.ndarray) -> csr_array:
    """P(s, s') = Σ_a weights(s, a) T(s, a, s')."""
    pairs = np.flatnonzero(weights).astype(np.int32)
    shape = len(mdp.states), len(weights)
    return csr_array((weights[pairs].astype(float), (mdp.pair_state[pairs], pairs)), shape) @ mdp.T


def steps_to(mdp: MDP, goals: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """From each state, the fewest steps by `pairs` that may reach one of the states `goals`."""
    backwards = chain(mdp, pairs).T
    return dijkstra(backwards, indices=np.flatnonzero(goals), unweighted=True, min_only=True)


def endless_states(mdp: MDP, policy: np.ndarray) -> np.ndarray:
    """The states that `policy`, by pair, returns to for ever once it is there."""
    steps = chain(mdp, policy).tocoo()
    _, group = connected_components(steps, connection="strong")
    leaves = mdp.state_max(mdp.can_end & (policy > 0))
    leaves[steps.row[group[steps.row] != group[steps.col]]] = True
    return ~np.isin(group, group[leaves])


def paying_loops(mdp: MDP) -> MDP | None:
    """The MDP's loops alone, with a free way out of each state, or None if none pays anything.

    Solving that finds an endless gain which rounding would hide beside the huge reward of an exit.
    """
    looping = ~mdp.can_end
    if not (looping & (mdp.R > 0)).any():
        return None
    _, group = connected_components(chain(mdp, looping), connection="strong")
    moves = mdp.T.tocoo()
    looping[moves.row[group[mdp.pair_state[moves.row]] != group[moves.col]]] = False
    if not (looping & (mdp.R > 0)).any():
        return None
    kept, every = looping[moves.row], np.arange(len(mdp.states))
    pairs = moves.row[kept]
    return MDP.from_outcomes(
        mdp.states,
        [*mdp.actions, "leave"],
        mdp.start,
        mdp.gamma,
        np.append(mdp.pair_state[pairs], every),
        np.append(mdp.pair_action[pairs], np.full(len(every), len(mdp.actions))),
        probability=np.append(moves.data[kept], np.ones(len(every))),
        successor=np.append(moves.col[kept], every),
        reward=np.append(mdp.R[pairs], np.zeros(len(every))),
        terminal=np.repeat([False, True], [len(pairs), len(every)]),
    )


def idle_pairs(mdp: MDP, candidates: np.ndarray) -> np.ndarray:
    """The candidates by which one can go on for ever, or until the end, with no reward."""
    idle = candidates & (mdp.R == 0)
    pairs = np.flatnonzero(idle)
    into = mdp.T[pairs].tocsc()
    left = np.bincount(mdp.pair_state[pairs], minlength=len(mdp.states))
    stranded = np.flatnonzero((left == 0) & (np.diff(into.indptr) > 0)).tolist()
    for state in stranded:  # which grows as states lose their last idle pair
        for pair in pairs[into.indices[into.indptr[state] : into.indptr[state + 1]]].tolist():
            if idle[pair]:
                idle[pair], owner = False, mdp.pair_state[pair]
                left[owner] -= 1
                if not left[owner]:
                    stranded.append(owner)
    return idle


def steer(mdp: MDP, candidates: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """For each state a candidate pair that heads for a goal pair, or -1 if none does."""
    goals = goals & candidates
    if not goals.any():
        return np.full(len(mdp.states), -1)
    steps = steps_to(mdp, mdp.state_max(goals), candidates)
    distance = 1 + np.minimum(steps, len(steps)).astype(np.int32)
    T, moves = mdp.T, np.diff(mdp.T.indptr) > 0
    nearest = np.minimum.reduceat(distance[T.indices], T.indptr[:-1][moves])
    heads_there = goals.copy()
    heads_there[moves] |= candidates[moves] & (nearest < distance[mdp.pair_state[moves]])
    # A pair that may get closer may also fall far back, so the expected distance decides.
    best = mdp.state_argmax(np.where(heads_there, -(T @ distance.astype(float)), -np.inf))
    return np.where(np.isfinite(steps), best, -1)


def safe_policy(mdp: MDP, guess: np.ndarray) -> np.ndarray:
    """A policy with finite values: it idles where that is free, and heads for an end elsewhere.

    Where it can, it does so by the pairs that are best under a `guess` at Q.
    """
    every_pair = np.ones(len(mdp.pair_state), bool)
    idle = idle_pairs(mdp, every_pair)
    policy = np.where(mdp.state_max(idle), mdp.state_argmax(idle), -1)
    for candidates in best_pairs(mdp, guess) | idle, every_pair:
        if (policy[~mdp.ends] < 0).any():
            policy = np.where(policy < 0, steer(mdp, candidates, idle | mdp.can_end), policy)
    if (trapped := (policy < 0)[mdp.pair_state]).any():
        raise unbounded(mdp, trapped & endless_states(mdp, trapped)[mdp.pair_state] & (mdp.R != 0))
    return policy


def arriving_policy(mdp: MDP, Q: np.ndarray, widen: bool) -> np.ndarray:
    """Among the best pairs, ones that arrive: walking into a wall for ever ties with the goal.

    Pairs tie if they differ by rounding alone. Its errors add up along a walk, so with `widen`
    the margin grows for those states that still have no way to arrive.
    """
    V = mdp.state_max(Q)
    policy, greedy = np.full(len(V), -1), mdp.state_argmax(Q)
    rounding = mdp.rounding(V)
    rounding += rounding[greedy][mdp.pair_state]
    for margin in 4.0 ** np.arange(26 if widen else 1):
        settled = as_set(mdp, policy)
        undecided = (policy < 0)[mdp.pair_state]
        best = settled | (undecided & (V[mdp.pair_state] - Q <= margin * rounding))
        policy = steer(mdp, best, settled | mdp.can_end)
        if (policy[~mdp.ends] < 0).any():
            worthless = abs(V) <= margin * mdp.state_max(rounding * best)
            idle = idle_pairs(mdp, best & worthless[mdp.pair_state])
            resting = np.where(mdp.state_max(idle), mdp.state_argmax(idle), steer(mdp, best, idle))
            policy = np.where(policy < 0, resting, policy)
        if (policy[~mdp.ends] >= 0).all():
            break
    return np.where(policy < 0, greedy, policy)
