"""Exploration that goes somewhere."""

from functools import cache

import numpy as np

from deeprl.policies.greedy import EpsilonGreedy, Greedy
from deeprl.spaces.actions import masked
from deeprl.types import Count, NonNegative, Share, Step, Steps


class LastingEpsilonGreedy(EpsilonGreedy):
    """ε-greedy whose random actions last n steps, with P(n ≥ k) = 1/k (Dabney et al. 2021).

    Independent random actions mostly undo one another. No action lasts beyond `longest` steps or
    its episode, or once it is masked. Of N environments, number i explores with
    ε^(1 + `spread` i / (N − 1)), so some show where the greedy policy leads (Horgan et al. 2018).

    While every step pays the same, all policies look alike. So until `clues` steps have paid
    something else, or have cut those payments short, two environments in three keep ε = `start`.
    One of the two holds no action, since some rewards take many different actions in a row.
    """

    checkpointed = (*EpsilonGreedy.checkpointed, "_held", "_usual_reward", "_clues_missing")

    def __init__(
        self,
        start: Share = 1.0,
        end: Share = 0.04,
        decay_steps: Steps = 0,
        longest: Count = 100,
        spread: NonNegative = 2.0,
        clues: Steps = 0,
        seed: int = 0,
    ) -> None:
        super().__init__(start, end, decay_steps, seed)
        self.longest, self.spread, self._clues_missing = longest, spread, clues
        self._usual_reward: float | None = None
        self._held: list[list[int]] = []  # for each choice: an action, and the steps it has left

    def __call__(self, q: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        rows = masked(q, mask).reshape(-1, q.shape[-1]).tolist()
        self._held = self._held or [[0, 0] for _ in rows]
        epsilons = self.epsilon ** _powers(self.spread, len(q))
        longest = np.full(len(q), self.longest)
        if self._clues_missing > 0:
            epsilons[0::3] = epsilons[1::3] = self.start
            longest[1::3] = 1
        for_rows = (x.repeat(len(rows) // len(q)).tolist() for x in (epsilons, longest))
        actions = map(self._hold_or_choose, rows, self._held, *for_rows)
        return np.array(list(actions)).reshape(q.shape[:-1])

    def observe(self, step: Step) -> None:
        ended = step.terminated | step.truncated
        for choice in np.flatnonzero(ended.repeat(len(self._held) // len(ended))):
            self._held[choice] = [0, 0]
        if self._clues_missing > 0:
            if self._usual_reward is None:
                self._usual_reward = float(step.reward[0])
            cut_short = step.terminated & (self._usual_reward != 0)
            self._clues_missing -= int(((step.reward != self._usual_reward) | cut_short).sum())

    def _hold_or_choose(self, q: list[float], held: list[int], epsilon: float, longest: int) -> int:
        action, left = held
        if not left or q[action] == -np.inf:
            if (u := self.random.random()) < epsilon:  # then u / ε is uniform, too
                action = self.random_action(q)
                left = min(int(epsilon / (u or epsilon)), longest)
            else:
                action, left = Greedy.choose(self, q), 1
        held[:] = action, left - 1
        return action


@cache
def _powers(spread: float, environments: int) -> np.ndarray:
    return np.linspace(1, 1 + spread, environments)
