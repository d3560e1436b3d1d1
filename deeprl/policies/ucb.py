"""Upper-confidence-bound exploration."""

from collections.abc import Sequence
from math import inf, log, sqrt

from deeprl.policies.greedy import Greedy
from deeprl.types import NonNegative


class UCB(Greedy):
    """argmax_a Q(s, a) + c √(ln N(s) / N(s, a)), trying each action once first."""

    needs_counts = True

    def __init__(self, c: NonNegative = 2.0, seed: int = 0) -> None:
        super().__init__(seed)
        self.c = c

    def probabilities(self, q: list[float], counts: Sequence[int] = ()) -> list[float]:
        return super().probabilities(self._bounds(q, counts))

    def choose(self, q: list[float], counts: Sequence[int] = ()) -> int:
        return super().choose(self._bounds(q, counts))

    def _bounds(self, q: list[float], counts: Sequence[int]) -> list[float]:
        log_visits = log(sum(counts) + 1)
        return [
            -inf if value == -inf else value + self.c * sqrt(log_visits / n) if n else inf
            for value, n in zip(q, counts, strict=True)
        ]
