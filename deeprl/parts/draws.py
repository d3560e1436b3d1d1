"""Random tensors for components that work on any device."""

from typing import Any

import torch
from torch import Tensor

from deeprl.seeding import derive_seed
from deeprl.types import State


class Draws:
    """A generator of its own, which follows its owner from device to device.

    With no `seed` it takes one from torch's global generator, as a layer's weights do.
    """

    def __init__(self, seed: int | None = None) -> None:
        seed = int(torch.randint(2**62, ())) if seed is None else seed
        self._generator = torch.Generator().manual_seed(seed)
        self._device = torch.device("cpu")
        self._unapplied: Tensor | None = None

    def uniform(self, *shape: int, like: Tensor) -> Tensor:
        """Numbers from 0 to 1, on the device of `like`, and of its dtype if that is a float."""
        return torch.rand(shape, dtype=torch.result_type(like, 1.0), **self._on(like.device))

    def normal(self, *shape: int, like: Tensor) -> Tensor:
        """Standard normal numbers, on the device of `like`."""
        return torch.randn(shape, dtype=torch.result_type(like, 1.0), **self._on(like.device))

    def below(self, bound: Tensor, size: int) -> Tensor:
        """`size` whole numbers from 0 up to, but not including, `bound`."""
        # randint takes no tensor as a bound, and reading one would stall a GPU.
        return torch.randint(2**62, (size,), **self._on(bound.device)) % bound

    def permutation(self, size: int, device: torch.device) -> Tensor:
        """The numbers from 0 to `size` − 1, shuffled."""
        return torch.randperm(size, **self._on(device))

    def state_dict(self) -> State:
        state = self._generator.get_state() if self._unapplied is None else self._unapplied
        return {"generator": state}

    def load_state_dict(self, state: State) -> None:
        self._unapplied = state["generator"]

    def __deepcopy__(self, _: Any) -> "Draws":
        return self  # a target network must not repeat the online network's noise

    def _on(self, device: torch.device) -> dict[str, Any]:
        if device != self._device and device.type != "meta":
            self._unapplied = self.state_dict()["generator"]
            self._generator, self._device = torch.Generator(device), device
        if (stored := self._unapplied) is not None:
            self._unapplied = None
            if stored.shape == self._generator.get_state().shape:
                self._generator.set_state(stored)
            else:  # the generators of a GPU and a CPU differ
                self._generator.manual_seed(derive_seed(0, *stored.tolist()))
        return {"generator": self._generator, "device": device}
