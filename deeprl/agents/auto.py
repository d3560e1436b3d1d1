"""A base for new kinds of agent, which finds their state by itself."""

import inspect
import random
from collections import deque
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor

from deeprl.actions import Choices
from deeprl.agents.base import Agent
from deeprl.errors import UserError
from deeprl.types import State, Task

_CONSTANTS = Task, Choices, gym.Space, gym.Env, torch.device, torch.dtype, type
_GENERATORS = np.random.Generator, torch.Generator, random.Random


class AutoAgent(Agent):
    """Write `act`, `observe` and `q_values`, and keep all else in attributes.

    An attribute may have a `state_dict`, be a random generator or a deque, or be numbers, arrays
    and tensors, alone or in plain lists, tuples and dicts. Checkpoints hold them all.
    """

    def state_dict(self) -> State:
        return {name: self._state_of(name) for name in self._changing()}

    def load_state_dict(self, state: State) -> None:
        for name, stored in state.items():
            value: Any = getattr(self, name, None)
            if hasattr(value, "state_dict"):
                value.load_state_dict(stored)
            elif isinstance(value, np.random.Generator):
                value.bit_generator.state = stored
            elif isinstance(value, torch.Generator):
                value.set_state(stored)
            elif isinstance(value, random.Random):
                value.setstate(stored)
            elif isinstance(value, deque):
                setattr(self, name, deque(stored, value.maxlen))
            elif isinstance(value, Tensor) and value.requires_grad:
                value.detach().copy_(stored)  # an optimiser may hold it
            elif isinstance(value, Tensor) and isinstance(stored, Tensor):
                setattr(self, name, stored.to(value.device))
            elif isinstance(value, dict) and isinstance(stored, dict):
                value.clear()  # and so a defaultdict stays one
                value.update(stored)
            else:
                setattr(self, name, stored)

    def weights(self) -> State:
        """All but optimisers, generators, deques, and numbers that the constructor was given."""
        given = inspect.signature(type(self)).parameters
        return {
            name: self._state_of(name)
            for name, value in self._changing().items()
            if not (isinstance(value, (*_GENERATORS, deque)) or hasattr(value, "param_groups"))
            and not (name in given and isinstance(value, int | float))
        }

    def load_weights(self, weights: State) -> None:
        AutoAgent.load_state_dict(self, weights)

    def _changing(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not (isinstance(value, _CONSTANTS) or inspect.isroutine(value))
        }

    def _state_of(self, name: str) -> Any:
        value = getattr(self, name)
        if hasattr(value, "state_dict"):
            return value.state_dict()
        if isinstance(value, np.random.Generator):
            return value.bit_generator.state
        if isinstance(value, torch.Generator):
            return value.get_state()
        if isinstance(value, random.Random):
            return value.getstate()
        value = list(value) if isinstance(value, deque) else value
        if not _is_data(dict(value) if isinstance(value, dict) else value):
            raise UserError(
                f"A checkpoint cannot hold {type(self).__name__}.{name}. Keep only numbers, arrays "
                "and tensors in it, in plain lists, tuples and dicts, or give it a state_dict() "
                "and a load_state_dict()."
            )
        return value


def _is_data(value: Any) -> bool:
    if type(value) is dict:
        return all(map(_is_data, value.items()))
    if type(value) in (list, tuple):
        return all(map(_is_data, value))
    return isinstance(value, int | float | str | np.ndarray | np.generic | Tensor | None)
