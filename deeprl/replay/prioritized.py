"""Prioritised replay (Schaul et al. 2016)."""

from math import isqrt

import torch
from torch import Tensor

from deeprl.parts.schedules import linear
from deeprl.parts.transfers import zeros
from deeprl.replay.samplers import Sampler
from deeprl.types import Positive, Share, State, Steps


class PrioritizedSampler(Sampler):
    """P(i) ∝ (|priority_i| + `floor`)^α, with the weights P(i)^−β over the batch's largest.

    β moves to `final_beta` over `steps`. A new transition takes the largest priority so far. The
    masses lie in blocks, whose float64 sums are added up afresh at each write, so cannot drift.
    """

    def __init__(
        self,
        alpha: Share = 0.5,
        beta: Share = 0.4,
        floor: Positive = 1e-6,
        steps: Steps = 0,
        seed: int = 0,
        final_beta: Share = 1.0,
    ) -> None:
        super().__init__(seed)
        self._alpha, self._floor = alpha, floor
        self._beta_schedule = beta, final_beta if steps else beta, steps
        self._oldest = self._count = 0

    def attach(self, capacity: int, device: torch.device) -> None:
        # A draw reads all the sums once a batch, and one block for each sample.
        self._width = max(8, isqrt(capacity // 128))
        blocks = -(-capacity // self._width)
        self._blocks = zeros((blocks, self._width), float, device)
        self._mass, self._sums = self._blocks.view(-1), self._blocks.new_zeros(blocks)
        self._largest = self._sums.new_ones(())
        self._beta = self._sums.new_full((), self._beta_schedule[0])

    def sample(self, size: int, oldest: Tensor, count: Tensor) -> tuple[Tensor, Tensor]:
        across, within = self.draws.uniform(2, size, like=self._sums)
        strata = (torch.arange(size, device=across.device) + across) / size
        block = _pick(self._sums, strata)
        place = _pick(self._blocks.index_select(0, block), within.unsqueeze(1)).squeeze(1)
        slot = place.add(block, alpha=self._width)
        mass = self._mass.take(slot)
        weight = (mass.min() / mass).pow(self._beta).float()
        numbers = oldest + (slot - oldest) % len(self._mass)
        return numbers.clamp(max=count - 1), weight  # for NaN, as in _pick

    def prioritize(self, numbers: Tensor, priority: Tensor) -> None:
        slot = numbers % len(self._mass)
        mass = (priority.double().abs() + self._floor).pow(self._alpha)
        # The maximum settles a transition that was drawn twice, the same way on any device.
        self._mass.scatter_reduce_(0, slot, mass, "amax", include_self=False)
        self._largest.clamp_(min=mass.max())
        block = slot // self._width
        self._sums.index_copy_(0, block, self._blocks.index_select(0, block).sum(1))

    def track(self, oldest: int, count: int) -> None:
        self._fill(self._oldest, oldest, 0.0)
        self._fill(max(self._count, oldest), count, self._largest)
        self._oldest, self._count = oldest, count

    def advance(self, step: int) -> None:
        self._beta.fill_(linear(*self._beta_schedule, step))

    def state_dict(self) -> State:
        own = {"mass": self._mass[: self._count], "largest": self._largest}
        return super().state_dict() | own | {"range": [self._oldest, self._count]}

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state)
        self._oldest, self._count = state["range"]
        self._mass.zero_()[: self._count] = state["mass"]
        self._largest.copy_(state["largest"])
        torch.sum(self._blocks, 1, out=self._sums)

    def _fill(self, first: int, stop: int, mass: float | Tensor) -> None:
        while first < stop:
            start = first % len(self._mass)
            end = min(start + stop - first, len(self._mass))
            self._mass[start:end] = mass
            touched = slice(start // self._width, (end - 1) // self._width + 1)
            torch.sum(self._blocks[touched], 1, out=self._sums[touched])
            first += end - start


def _pick(mass: Tensor, shares: Tensor) -> Tensor:
    """Where the running sum of `mass` passes each share of its total: never at a mass of zero."""
    running = mass.cumsum(-1)
    reach = shares * running[..., -1:] * (1 - 1e-12)  # short of the total, however it rounds
    # Only NaN can pass the end, and it must reach the check for NaN.
    return torch.searchsorted(running, reach, right=True).clamp(max=mass.shape[-1] - 1)
