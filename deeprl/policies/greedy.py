"""Taking the best action, always or nearly always."""

from collections.abc import Sequence
from math import inf

from deeprl.parts.schedules import linear
from deeprl.policies.base import Policy
from deeprl.types import Share, Steps


class Greedy(Policy):
    """argmax_a Q(s, a), with ties broken at random."""

    def probabilities(self, q: list[float], counts: Sequence[int] = ()) -> list[float]:
        best = max(q)
        share = 1 / q.count(best)
        return [share if value == best else 0.0 for value in q]

    def choose(self, q: list[float], counts: Sequence[int] = ()) -> int:
        best = max(q)
        if q.count(best) == 1:
            return q.index(best)
        return self.random.choice([action for action, value in enumerate(q) if value == best])


class EpsilonGreedy(Greedy):
    """Any allowed action with probability ε, else the best. ε moves from `start` to `end`."""

    def __init__(
        self, start: Share = 1.0, end: Share = 0.05, decay_steps: Steps = 0, seed: int = 0
    ) -> None:
        super().__init__(seed)
        self.start, self.end, self.decay_steps = start, end, decay_steps

    @property
    def epsilon(self) -> float:
        return linear(self.start, self.end, self.decay_steps, self.step)

    def probabilities(self, q: list[float], counts: Sequence[int] = ()) -> list[float]:
        epsilon, best = self.epsilon, max(q)
        explore = epsilon / (len(q) - q.count(-inf))
        exploit = explore + (1 - epsilon) / q.count(best)
        return [exploit if value == best else 0.0 if value == -inf else explore for value in q]

    def choose(self, q: list[float], counts: Sequence[int] = ()) -> int:
        if self.random.random() < self.epsilon:
            return self.random_action(q)
        return super().choose(q)

    def random_action(self, q: list[float]) -> int:
        return self.random.choice([action for action, value in enumerate(q) if value != -inf])

    def metrics(self) -> dict[str, float]:
        return {"epsilon": self.epsilon}
