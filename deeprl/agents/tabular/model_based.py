"""Model-based Monte Carlo: estimate T and R by counting, then plan."""

from contextlib import suppress
from typing import Any

import numpy as np

from deeprl.agents.tabular.base import TabularAgent
from deeprl.agents.tabular.states import Key
from deeprl.policies import Policy
from deeprl.types import Count, Finite, Limits, Share, Steps, Task

_END = None


class ModelBasedMonteCarlo(TabularAgent):
    """T(s, a, s') = N(s, a, s') / N(s, a), and R(s, a, s') is the mean reward seen there.

    Every `plan_every` steps, and at the last, Q becomes the solution of that model. One with more
    states than `sweeps` gets that many sweeps of value iteration at most, and a smaller one is
    solved exactly. A pair that was never tried is worth `initial_q`.
    """

    checkpointed = (*TabularAgent.checkpointed, "seen", "_choices")

    def __init__(
        self,
        task: Task,
        policy: Policy,
        gamma: Share = 0.99,
        plan_every: Count = 10_000,
        sweeps: Count = 2_000,
        initial_q: Finite = 0.0,
        bins: Count = 10,
        low: Limits = None,
        high: Limits = None,
        steps: Steps = 0,
    ) -> None:
        super().__init__(task, policy, gamma, initial_q=initial_q, bins=bins, low=low, high=high)
        self._plan_every, self._sweeps, self._last_step = plan_every, sweeps, steps
        self.seen: dict[tuple[Key, int, Key | None], tuple[int, float]] = {}
        """For each (s, a, s'), its count and the sum of its rewards."""
        self._choices: dict[Key, list[int]] = {}

    def learn(self, s: Key, a: int, r: float, gamma: float, s_next: Key) -> None:
        move = s, a, s_next if gamma else _END
        count, rewards = self.seen.get(move, (0, 0.0))
        self.seen[move] = count + 1, rewards + r
        self.N[s][a] += 1
        if gamma:
            self._remember_choices(s_next)
        if self.policy.step % self._plan_every == 0 or self.policy.step == self._last_step:
            self.plan()

    def plan(self) -> None:
        from deeprl.planning import mdp_from_table  # SciPy is slow to import

        untried = [(1.0, _END, self.Q.blank[0])]
        model: dict = {
            s: {a: [] if self.N[s][a] else untried for a in choices}
            for s, choices in self._choices.items()
        }
        for (s, a, s_next), (count, rewards) in self.seen.items():
            model[s].setdefault(a, []).append((count / self.N[s][a], s_next, rewards / count))
        mdp: Any = mdp_from_table(model, next(iter(model)), [_END], self.gamma)
        q = self._solve(mdp).pair_q.tolist()
        for s, a, value in zip(mdp.pair_state.tolist(), mdp.pair_action.tolist(), q, strict=True):
            self.Q[mdp.states[s]][mdp.actions[a]] = value

    def _solve(self, mdp: Any) -> Any:
        from deeprl.planning import policy_iteration, value_iteration
        from deeprl.planning.undiscounted import UnboundedError

        if len(mdp.states) <= self._sweeps:
            with suppress(UnboundedError):  # the way out of a loop may not have been seen yet
                return policy_iteration(mdp)
        return value_iteration(mdp, self._sweeps, tolerance=1e-12)

    def choose(self, s: Key) -> int:
        self._remember_choices(s)
        return super().choose(s)

    def _remember_choices(self, s: Key) -> None:
        if s not in self._choices:
            self._choices[s] = np.flatnonzero(np.isfinite(self.allowed(self.Q.blank))).tolist()
