"""Exploration that goes somewhere."""

import numpy as np

from deeprl.policies.greedy import EpsilonGreedy, Greedy
from deeprl.spaces.actions import masked
from deeprl.types import Count, NonNegative, Share, Steps


class LastingEpsilonGreedy(EpsilonGreedy):
    """ε-greedy whose random actions last n steps, with P(n ≥ k) = 1/k (Dabney et al. 2021).

    Independent random actions mostly undo one another. No action lasts beyond `longest` steps, or
    once it is masked. Of N environments, number i explores with ε^(1 + `spread` i / (N − 1)), so
    that some also show where the greedy policy leads (Horgan et al. 2018).
    """

    checkpointed = (*EpsilonGreedy.checkpointed, "_held")

    def __init__(
        self,
        start: Share = 1.0,
        end: Share = 0.1,
        decay_steps: Steps = 0,
        longest: Count = 100,
        spread: NonNegative = 2.0,
        seed: int = 0,
    ) -> None:
        super().__init__(start, end, decay_steps, seed)
        self.longest, self.spread = longest, spread
        self._held: list[list[int]] = []  # for each choice: an action, and the steps it has left

    def __call__(self, q: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        rows = masked(q, mask).reshape(-1, q.shape[-1]).tolist()
        self._held = self._held or [[0, 0] for _ in rows]
        powers = np.linspace(1, 1 + self.spread, len(q)).repeat(len(rows) // len(q))
        actions = map(self._hold_or_choose, rows, (self.epsilon**powers).tolist(), self._held)
        return np.array(list(actions)).reshape(q.shape[:-1])

    def _hold_or_choose(self, q: list[float], epsilon: float, held: list[int]) -> int:
        action, left = held
        if not left or q[action] == -np.inf:
            if (u := self.random.random()) < epsilon:  # then u / ε is uniform, too
                action = self.random_action(q)
                left = min(int(epsilon / (u or epsilon)), self.longest)
            else:
                action, left = Greedy.choose(self, q), 1
        held[:] = action, left - 1
        return action
