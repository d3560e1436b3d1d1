"""Saving and restoring one attribute, and finding those that a user's class adds."""

import dis
import inspect
import random
from collections import deque
from copy import copy
from functools import cache, partial
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor

from deeprl.errors import UserError
from deeprl.parts.ownership import is_users
from deeprl.parts.ring import Ring
from deeprl.spaces.actions import Choices
from deeprl.types import Task

GENERATORS = np.random.Generator, torch.Generator, random.Random
_CONSTANTS = Task, Choices, gym.Space, gym.Env, torch.device, torch.dtype, type, partial


def own_attributes(owner: Any) -> dict[str, Any]:
    """Those that may change, and that none of deeprl's or torch's base classes looks after."""
    inherited = _inherited_names(owner.__class__)
    return {
        name: value
        for name, value in getattr(owner, "__dict__", {}).items()
        if not (name in inherited or isinstance(value, _CONSTANTS) or inspect.isroutine(value))
    }


def is_storable(value: Any) -> bool:
    if hasattr(value, "state_dict") or isinstance(value, (Ring, *GENERATORS)):
        return True
    return _is_data(_unwrapped(value))


def restore(owner: Any, name: str, stored: Any) -> None:
    value: Any = getattr(owner, name, None)
    if hasattr(value, "state_dict"):
        value.load_state_dict(stored)
    elif isinstance(value, Ring):
        value.load(stored)
    elif isinstance(value, np.random.Generator):
        value.bit_generator.state = stored
    elif isinstance(value, torch.Generator):
        value.set_state(stored)
    elif isinstance(value, random.Random):
        value.setstate(stored)
    elif isinstance(value, deque):
        setattr(owner, name, deque(stored, value.maxlen))
    elif isinstance(value, Tensor) and value.requires_grad and value.is_leaf:
        value.detach().copy_(stored)  # an optimiser may hold it
    elif isinstance(value, Tensor) and isinstance(stored, Tensor):
        setattr(owner, name, stored.to(value.device, copy=True))
    elif isinstance(value, dict | set) and isinstance(stored, dict):
        value.clear()  # and so a defaultdict stays one
        value.update(stored)
    else:
        setattr(owner, name, copy(stored))


def state_of(owner: Any, name: str) -> Any:
    if not is_storable(value := getattr(owner, name)):
        raise UserError(
            f"A checkpoint cannot hold {type(owner).__name__}.{name}. Keep only numbers, arrays "
            "and tensors in it, in plain lists, tuples and dicts, or give it a state_dict() "
            "and a load_state_dict()."
        )
    if hasattr(value, "state_dict"):
        return value.state_dict()
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, torch.Generator):
        return value.get_state()
    return value.getstate() if isinstance(value, random.Random) else _unwrapped(value)


def _unwrapped(value: Any) -> Any:
    if isinstance(value, set):
        return dict.fromkeys(value)
    if isinstance(value, dict):
        return dict(value)
    return list(value) if isinstance(value, deque) else value


def _is_data(value: Any) -> bool:
    if type(value) is dict:
        return all(map(_is_data, value.items()))
    if type(value) in (list, tuple):
        return all(map(_is_data, value))
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biuf"
    return isinstance(value, int | float | str | np.generic | Tensor | None)


@cache
def _inherited_names(kind: type) -> set[str]:
    """What the methods of the libraries' base classes assign to."""
    bases = [base for base in kind.__mro__ if not is_users(base)]
    methods = [x for base in bases for x in vars(base).values() if inspect.isfunction(x)]
    steps = (step for method in methods for step in dis.get_instructions(inspect.unwrap(method)))
    names = {step.argval for step in steps if step.opname == "STORE_ATTR"}
    return names | (vars(torch.nn.Module()).keys() if torch.nn.Module in bases else set())
