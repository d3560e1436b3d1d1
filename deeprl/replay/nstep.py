"""n-step returns, worked out when a batch is drawn."""

import torch
from torch import Tensor

from deeprl.parts import Part, linear
from deeprl.parts.transfers import write, zeros
from deeprl.replay.storage import Storage
from deeprl.types import State

_NEVER = 2**60


class NStepWindow(Part):
    """G = r₀ + γ r₁ + ... + γᵏ⁻¹ rₖ₋₁ over k ≤ n steps.

    A window is shorter than n where its episode ends, or has not been played any further yet.
    It also stops before a mistake, an action that the greedy policy would not take: what followed
    from that says nothing about the greedy policy's value (Watkins 1989).
    """

    def __init__(self, storage: Storage, n: int, final_n: int | None, decay_steps: int) -> None:
        device = storage.transitions.device
        self._storage, self._n = storage, n
        self._n_schedule = n, min(n, final_n or n), decay_steps
        self._offsets = torch.arange(n, device=device) * storage.lanes
        self._later = self._offsets > 0
        self.mistakes = zeros((storage.transitions.size,), bool, device)

    def mark_latest(self, mistakes: Tensor | bool) -> None:
        """Say which actions of the step just added were mistakes."""
        lanes = self._storage.lanes
        first = (self._storage.transitions.count - lanes) % len(self.mistakes)
        write(self.mistakes[first : first + lanes], mistakes)

    def mark(self, numbers: Tensor, mistakes: Tensor) -> None:
        places = numbers % len(self.mistakes)
        self.mistakes.scatter_reduce_(0, places, mistakes, "amax", include_self=False)

    def discount_by(self, gamma: float) -> None:
        steps = torch.arange(len(self._offsets) + 1, dtype=torch.float64)
        powers = (gamma**steps).float().to(self._offsets.device)
        self._reward_weights, self._discounts = powers[:-1], powers[1:]
        self._nothing = powers.new_zeros(())

    def advance(self, step: int) -> None:
        """Shapes stay as they are when n shrinks, so a graph still holds."""
        if (n := round(linear(*self._n_schedule, step))) != self._n:
            self._n, k = n, torch.arange(len(self._offsets))
            self._offsets.copy_(torch.where(k < n, k * self._storage.lanes, _NEVER))

    def __call__(self, first: Tensor, count: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For windows that start at transitions `first`, of the `count` added so far:

        the places of their first and last transitions, G, and the discount of what follows.
        """
        data = self._storage.transitions.data
        if len(self._offsets) == 1:  # the same in a third of the calls
            place = first % self._storage.transitions.size
            discount = torch.where(data["terminated"].take(place), self._nothing, self._discounts)
            return place, place, data["reward"].take(place), discount

        window = first.unsqueeze(1) + self._offsets
        places = window % self._storage.transitions.size
        episode = data["episode"].take(places)
        stops = (episode != episode[:, :1]) | (window >= count)
        inside = (stops | (self.mistakes.take(places) & self._later)).cumsum(1) == 0

        reward = torch.mv(data["reward"].take(places) * inside, self._reward_weights)
        last_step = inside.sum(1, keepdim=True) - 1
        last = places.gather(1, last_step).squeeze(1)
        discount = self._discounts.take(last_step.squeeze(1))
        return places[:, 0], last, reward, discount.masked_fill_(data["terminated"].take(last), 0)

    def state_dict(self) -> State:
        return {"mistakes": self.mistakes[: self._storage.transitions.count]}

    def load_state_dict(self, state: State) -> None:
        self.mistakes.zero_()[: len(state["mistakes"])] = torch.as_tensor(state["mistakes"])
