"""Boltzmann exploration."""

from collections.abc import Sequence
from math import exp

from deeprl.parts.schedules import linear
from deeprl.policies.base import Policy
from deeprl.types import Positive, Steps


class Boltzmann(Policy):
    """π(a | s) ∝ exp(Q(s, a) / τ). The temperature τ is in the units of the rewards."""

    def __init__(
        self,
        temperature: Positive = 1.0,
        final_temperature: Positive = 0.1,
        decay_steps: Steps = 0,
        seed: int = 0,
    ) -> None:
        super().__init__(seed)
        self._schedule = temperature, final_temperature, decay_steps

    def probabilities(self, q: list[float], counts: Sequence[int] = ()) -> list[float]:
        best, temperature = max(q), linear(*self._schedule, self.step)
        weights = [exp((value - best) / temperature) for value in q]
        total = sum(weights)
        return [weight / total for weight in weights]

    def metrics(self) -> dict[str, float]:
        return {"temperature": linear(*self._schedule, self.step)}
