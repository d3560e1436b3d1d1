"""Value iteration and policy iteration."""

from dataclasses import dataclass

import numpy as np

from deeprl.errors import UserError
from deeprl.planning.evaluation import policy_evaluation
from deeprl.planning.mdp import MDP
from deeprl.planning.undiscounted import endless_states, safe_policy, steer, unbounded

MAX_SWEEPS = 1_000_000
_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Solution:
    mdp: MDP
    values: np.ndarray
    q: np.ndarray
    """By (state, action). Its argmax is `policy`."""
    policy: np.ndarray
    iterations: int

    @property
    def start_value(self) -> float:
        return float(self.mdp.start @ self.values)


def value_iteration(mdp: MDP, sweeps: int | None = None, tolerance: float = 1e-12) -> Solution:
    """V(s) ← max_a Q(s, a) in all states at once, from V = 0.

    It stops when no value moves by more than `tolerance` times the largest, or after `sweeps`.
    """
    V, warm_up = np.zeros(len(mdp.states)), 0
    undiscounted = mdp.gamma == 1 and sweeps is None
    if undiscounted:
        safe_policy(mdp)  # raises if some state cannot escape its losses
        # From V = 0, a state that can idle would keep a gain whose cost comes later. Counting
        # only the costs first gives a start from below, which rises to the true values.
        V, _, warm_up = _iterate(mdp, V, mdp.R.clip(max=0), None, tolerance)
    V, Q, done = _iterate(mdp, V, mdp.R, sweeps, tolerance, watch_for_gain=undiscounted)
    return _solution(mdp, Q, warm_up + done)


def policy_iteration(mdp: MDP) -> Solution:
    """Evaluate π exactly, make it greedy, and repeat until it stays the same."""
    policy = safe_policy(mdp) if mdp.gamma == 1 else mdp.allowed.argmax(0)
    iteration = 0
    while True:
        iteration += 1
        V = policy_evaluation(mdp, policy)
        Q = mdp.backup(V)
        improves = Q.max(0) > V + _TIE * abs(V).max()
        if not improves.any():
            return _solution(mdp, Q, iteration)
        policy = np.where(improves, Q.argmax(0), policy)


def _iterate(
    mdp: MDP,
    V: np.ndarray,
    R: np.ndarray,
    sweeps: int | None,
    tolerance: float,
    watch_for_gain: bool = False,
) -> tuple[np.ndarray, np.ndarray, int]:
    for sweep in range(1, (sweeps or MAX_SWEEPS) + 1):
        Q = mdp.backup(V, R)
        previous, V = V, Q.max(0)
        moving = abs(V - previous) > tolerance * abs(V).max()
        if sweep == sweeps or not moving.any():
            return V, Q, sweep
        if watch_for_gain and sweep >= 16 and sweep.bit_count() == 1:
            _refuse_endless_gain(mdp, Q, moving)
    raise UserError(f"Values still move after {MAX_SWEEPS:,} sweeps. Try policy iteration.")


def _refuse_endless_gain(mdp: MDP, Q: np.ndarray, rising: np.ndarray) -> None:
    """Values that rise on a loop that the greedy policy never leaves will rise for ever."""
    best = mdp.allowed & (Q.max(0) == Q)
    heading = steer(mdp, best, best & rising)
    policy = np.arange(len(mdp.actions))[:, None] == np.where(heading < 0, Q.argmax(0), heading)
    endless = endless_states(mdp, policy)
    if (endless & rising).any() and (earning := policy & endless & (mdp.R > 0)).any():
        raise unbounded(mdp, *np.argwhere(earning)[0])


def _solution(mdp: MDP, Q: np.ndarray, iterations: int) -> Solution:
    V, policy = Q.max(0), Q.argmax(0)
    if mdp.gamma == 1:
        # Without a discount, walking into a wall for ever ties with reaching the goal.
        margin = _TIE * abs(V).max()
        best = mdp.allowed & (V - margin <= Q)
        heading = steer(mdp, best, mdp.can_end)
        if (heading[~mdp.ends] < 0).any():
            heading = np.where(heading < 0, steer(mdp, best, best & (abs(V) <= margin)), heading)
        policy = np.where(heading < 0, policy, heading)
        tied = np.flatnonzero(policy != Q.argmax(0))
        Q[policy[tied], tied] = np.nextafter(V[tied], np.inf)
    return Solution(mdp, V, Q.T, policy, iterations)
