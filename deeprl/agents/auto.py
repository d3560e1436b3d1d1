"""A base for new kinds of agent, which finds their state by itself."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from deeprl.agents.base import Agent
from deeprl.types import State


class AutoAgent(Agent):
    """Write `act`, `observe` and `q_values`, and keep all else in attributes.

    The weights are the attributes that are torch modules. A checkpoint also holds those that have
    a `state_dict`, NumPy's and torch's generators, and numbers, arrays and tensors, alone or in
    plain lists, tuples and dicts.
    """

    def weights(self) -> State:
        return {name: module.state_dict() for name, module in self._modules().items()}

    def load_weights(self, weights: State) -> None:
        for name, module in self._modules().items():
            module.load_state_dict(weights[name])

    def state_dict(self) -> State:
        state: State = {}
        for name, value in vars(self).items():
            if hasattr(value, "state_dict"):
                state[name] = value.state_dict()
            elif isinstance(value, np.random.Generator):
                state[name] = value.bit_generator.state
            elif isinstance(value, torch.Generator):
                state[name] = value.get_state()
            elif _is_data(value):
                state[name] = value
            elif isinstance(value, list | tuple | dict):
                raise TypeError(
                    f"A checkpoint cannot hold {type(self).__name__}.{name}. Keep only numbers, "
                    "arrays and tensors in it, in plain lists, tuples and dicts."
                )
        return state

    def load_state_dict(self, state: State) -> None:
        for name, stored in state.items():
            value: Any = getattr(self, name, None)
            if hasattr(value, "state_dict"):
                value.load_state_dict(stored)
            elif isinstance(value, np.random.Generator):
                value.bit_generator.state = stored
            elif isinstance(value, torch.Generator):
                value.set_state(stored)
            elif isinstance(value, Tensor) and value.is_leaf and value.shape == stored.shape:
                value.detach().copy_(stored)  # an optimiser may hold it
            else:
                setattr(self, name, stored)

    def _modules(self) -> dict[str, nn.Module]:
        modules = {name: x for name, x in vars(self).items() if isinstance(x, nn.Module)}
        if not modules:
            raise TypeError(
                f"{type(self).__name__} has no torch module, so it needs its own weights() and "
                "load_weights()."
            )
        return modules


def _is_data(value: Any) -> bool:
    if type(value) is dict:
        return all(map(_is_data, value.items()))
    if type(value) in (list, tuple):
        return all(map(_is_data, value))
    return isinstance(value, int | float | str | np.ndarray | np.generic | Tensor | None)
