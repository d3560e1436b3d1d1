"""Value iteration and policy iteration.

No margin here is a share of the largest value. Each is the rounding error of the numbers that are
compared, so rewards of very different sizes can stand side by side.
"""

from itertools import count

import numpy as np

from deeprl.errors import UserError
from deeprl.planning.evaluation import values_of, width
from deeprl.planning.mdp import EPSILON, MDP
from deeprl.planning.solution import Solution
from deeprl.planning.undiscounted import (
    arriving_policy,
    as_set,
    best_pairs,
    chain,
    endless_states,
    paying_loops,
    safe_policy,
    steer,
    steps_to,
    unbounded,
)

_SWEEPS_BETWEEN_CHECKS = 32
_MANY_SWEEPS, _MANY_IMPROVEMENTS = 1_000, 10
_NARROW_STATES = 200


def value_iteration(mdp: MDP, sweeps: int | None = None, tolerance: float = 0.0) -> Solution:
    """Solve an MDP by repeating V(s) ← max_a Q(s, a) in all states at once, from V = 0.

    It stops after `sweeps`, or when no value moves by more than rounding, or than `tolerance`
    times itself. Some MDPs would take billions of sweeps, such as one in which waiting costs 1 and
    leaving costs 1e9. Without `sweeps`, policy iteration takes over once that is the quicker way.
    """
    if sweeps is not None and not (sweeps >= 1 and sweeps % 1 == 0):
        raise UserError(f"sweeps must be a whole number from 1 up, or None, not {sweeps}.")
    if mdp.gamma == 1 and sweeps is None and (loops := paying_loops(mdp)):
        _sweep_until_converged(loops, None, tolerance)  # raises if their gain is endless
    return _sweep_until_converged(mdp, sweeps, tolerance)


def policy_iteration(mdp: MDP) -> Solution:
    """Solve an MDP by evaluating a policy exactly and making it greedy, until it is stable."""
    if mdp.gamma == 1 and (loops := paying_loops(mdp)):
        _improve_until_stable(loops, loops.R)
    return _improve_until_stable(mdp, mdp.R)


def _sweep_until_converged(mdp: MDP, sweeps: int | None, tolerance: float) -> Solution:
    phases, V, done = [mdp.R], np.zeros(len(mdp.states)), 0
    undiscounted = mdp.gamma == 1 and sweeps is None
    if undiscounted:
        safe_policy(mdp, mdp.R)  # raises if some state cannot escape its losses
        # From V = 0, a state that can idle would keep a gain whose cost comes later. Counting
        # only the costs first gives a start from below, which rises to the true values.
        phases = [mdp.R.clip(max=0), mdp.R]
    patience = None
    for R in phases:
        for sweep in count(1):
            Q, done = mdp.backup(V, R), done + 1
            previous, V = V, mdp.state_max(Q)
            if sweep == sweeps or np.array_equal(V, previous):
                break
            if sweep % _SWEEPS_BETWEEN_CHECKS == 0:
                change = _real_change(mdp, previous, Q, R, tolerance)
                if not change.any():
                    break
                if undiscounted and R is mdp.R and sweep.bit_count() == 1:
                    _refuse_endless_gain(mdp, Q, change)
            if sweeps is None and sweep >= _MANY_SWEEPS:
                patience = patience or _sweeps_worth_making(mdp)
                if sweep >= patience:
                    return _improve_until_stable(mdp, Q, done)
    return _solution(mdp, Q, done, converged=sweeps is None)


def _improve_until_stable(mdp: MDP, guess: np.ndarray, earlier_iterations: int = 0) -> Solution:
    """The first policy is greedy for a `guess` at Q, as far as that keeps its values finite."""
    policy = safe_policy(mdp, guess) if mdp.gamma == 1 else mdp.state_argmax(guess)
    highest, widening, iteration = np.full(len(policy), -np.inf), 1, 0
    while True:
        iteration += 1
        V = values_of(mdp, as_set(mdp, policy))
        Q, rounding = mdp.backup(V), mdp.rounding(V)
        # If the last change raised no value, it followed noise, and could do so for ever.
        if not (V - highest > widening * rounding[policy])[~mdp.ends].any():
            widening *= 4
        highest, margin = np.maximum(highest, V), widening * rounding
        greedy = mdp.state_argmax(Q - margin)
        to_beat = np.maximum(V, Q[policy]) + margin[policy]
        improves = ~mdp.ends & ((Q - margin)[greedy] > to_beat)
        if not improves.any():
            return _solution(mdp, Q, earlier_iterations + iteration, converged=True)
        if iteration < _MANY_IMPROVEMENTS or improves.sum() > _NARROW_STATES:
            policy = np.where(improves, greedy, policy)
        else:
            _improve_in_turn(mdp, policy, V, margin, improves)


def _improve_in_turn(
    mdp: MDP, policy: np.ndarray, V: np.ndarray, margin: np.ndarray, improves: np.ndarray
) -> None:
    """Improve `policy` and `V` in place, outward from the states that improve.

    Each state sees the gains of those before it, so news travels down a long corridor in one pass,
    where improving all states at once would take an iteration for each.
    """
    steps = steps_to(mdp, improves, np.ones(len(margin), bool))
    order = steps.argsort(kind="stable")[: np.isfinite(steps).sum()]
    # Views give plain Python numbers, which are quicker one by one than NumPy's.
    first, successor, probability = mdp.T.indptr.data, mdp.T.indices.data, mdp.T.data.data
    first_pair, R, values, margins = mdp.first_pair.data, mdp.R.data, V.data, margin.data
    reached = 0.0
    for state in order.tolist():
        if steps[state] > reached + 1:
            break  # the gains have died out
        pairs, q = range(first_pair[state], first_pair[state + 1]), {}
        for pair in pairs:
            moves = range(first[pair], first[pair + 1])
            ahead = sum(probability[i] * values[successor[i]] for i in moves)
            q[pair] = R[pair] + mdp.gamma * ahead
        held, best = policy.item(state), max(pairs, key=lambda pair: q[pair] - margins[pair])
        # The values have grown since the margins were set, and their rounding with them.
        slack = margins[best] + margins[held] + 16 * EPSILON * abs(q[best])
        if improves[state] or q[best] > max(q[held], values[state]) + slack:
            policy[state] = held = best
        if improves[state] or q[held] > values[state] + slack:
            V[state], reached = q[held], steps[state]


def _real_change(
    mdp: MDP, previous: np.ndarray, Q: np.ndarray, R: np.ndarray, tolerance: float
) -> np.ndarray:
    """How each value moved in the last sweep, with 0 where that is too little to matter."""
    V = mdp.state_max(Q)
    noise = mdp.rounding(previous, R)[mdp.state_argmax(Q)]
    moved = abs(V - previous) > np.maximum(noise, tolerance * abs(V))
    # A value on its way to 0 loses the same share in every sweep, and would never converge.
    faded = abs(V) < np.minimum(abs(previous), EPSILON * abs(R).min(initial=np.inf, where=R != 0))
    return np.where(moved & ~faded, V - previous, 0)


def _sweeps_worth_making(mdp: MDP) -> int:
    """An exact solve is cheap if the MDP is narrow, as a corridor is.

    Otherwise it may need memory for every pair of states, and is the last resort.
    """
    moves = chain(mdp, np.ones(len(mdp.pair_state), bool))
    return _MANY_SWEEPS if width(moves) <= _NARROW_STATES else 10 * len(mdp.states)


def _refuse_endless_gain(mdp: MDP, Q: np.ndarray, change: np.ndarray) -> None:
    """Values that rise on a loop that the greedy policy never leaves will rise for ever."""
    heading = steer(mdp, best_pairs(mdp, Q), (change > 0)[mdp.pair_state])
    policy = as_set(mdp, np.where(heading < 0, mdp.state_argmax(Q), heading))
    endless = endless_states(mdp, policy)
    earning = policy & endless[mdp.pair_state] & (mdp.R > 0)
    if earning.any() and change[endless].min() >= 0 and change[endless].max() > 0:
        raise unbounded(mdp, earning)


def _solution(mdp: MDP, Q: np.ndarray, iterations: int, converged: bool) -> Solution:
    V, policy = mdp.state_max(Q), mdp.state_argmax(Q)
    if mdp.gamma == 1:
        policy = arriving_policy(mdp, Q, widen=converged)
        # Its rivals go down by the least amount possible, so that any argmax picks the same.
        chosen, value = as_set(mdp, policy), V[mdp.pair_state]
        outranked = (policy != mdp.state_argmax(Q))[mdp.pair_state]
        Q = np.where(outranked, Q.clip(max=np.nextafter(value, -np.inf)), Q)
        Q[chosen] = value[chosen]
    return Solution(mdp, V, Q, np.where(mdp.ends, 0, mdp.pair_action[policy]), iterations)
