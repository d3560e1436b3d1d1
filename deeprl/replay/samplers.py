"""Which transitions to replay."""

from typing import Protocol

import torch
from torch import Tensor

from deeprl.seeding import derive_seed
from deeprl.types import State


class Sampler(Protocol):
    def sample(self, size: int, oldest: Tensor, count: Tensor) -> tuple[Tensor, Tensor | None]:
        """`size` transition numbers in [oldest, count), and their importance weights if any."""

    def state_dict(self) -> State: ...

    def load_state_dict(self, state: State) -> None: ...


class UniformSampler:
    """Every transition is equally likely."""

    def __init__(self, seed: int = 0, device: torch.device | str = "cpu") -> None:
        self._generator = torch.Generator(device).manual_seed(seed)

    def sample(self, size: int, oldest: Tensor, count: Tensor) -> tuple[Tensor, None]:
        # randint takes no tensor as a bound, and reading one would stall a GPU.
        draws = torch.randint(2**62, (size,), generator=self._generator, device=oldest.device)
        return draws % (count - oldest) + oldest, None

    def state_dict(self) -> State:
        return {"generator": self._generator.get_state()}

    def load_state_dict(self, state: State) -> None:
        stored = state["generator"]
        if stored.shape == self._generator.get_state().shape:
            self._generator.set_state(stored)
        else:  # the run moved between a GPU and a CPU, whose generators differ
            self._generator.manual_seed(derive_seed(0, *stored.tolist()))
