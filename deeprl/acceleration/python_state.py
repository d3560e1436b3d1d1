"""The Python values that a user's code can reach, which a replay would take for constants."""

import enum
import random
from collections import deque
from collections.abc import Iterable
from functools import cache, partial
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch

_VALUES = (
    int,
    float,
    str,
    bytes,
    type(None),
    range,
    slice,
    enum.Enum,
    PurePath,
    np.generic,
    np.dtype,
)
_FIXED = type, ModuleType, BuiltinFunctionType, np.ufunc, torch.dtype, torch.device, torch.Generator
_LIBRARIES = {"deeprl", "gymnasium", "torch"}
# Every module has these, and reading them all would take longer than a small update.
_MODULE_HOOKS = vars(torch.nn.Module()).keys() - {"_parameters", "_buffers", "_modules"}


def is_users(thing: Any) -> bool:
    owner = thing if isinstance(thing, FunctionType | type) else type(thing)
    return thing is not None and str(owner.__module__).partition(".")[0] not in _LIBRARIES


def fingerprint(things: Iterable[Any]) -> list[Any]:
    """Equal only while attributes, closures and globals keep their values, at any depth.

    A tensor counts by where it lies, since a replay reads its contents afresh. What cannot be
    looked into never counts as equal.
    """
    found: list[Any] = []
    waiting, seen = list(things), {}
    while waiting:
        thing = waiting.pop()
        if isinstance(thing, _VALUES):
            found.append(thing)
        elif isinstance(thing, torch.Tensor):
            found.append(thing.data_ptr())
        elif isinstance(thing, _FIXED):
            found.append(id(thing))
        elif id(thing) not in seen:
            seen[id(thing)] = thing  # held, or its id might come round again
            waiting += _contents(thing)
    return found


def _contents(thing: Any) -> Iterable[Any]:
    if isinstance(thing, dict):
        return len(thing), *thing.values()
    if isinstance(thing, list | tuple | set | frozenset | deque):
        return len(thing), *thing
    if isinstance(thing, np.ndarray):
        return (thing.tobytes(),)
    if isinstance(thing, random.Random):
        return (hash(thing.getstate()),)
    if isinstance(thing, np.random.Generator):
        return (thing.bit_generator.state,)
    if isinstance(thing, MethodType):
        return thing.__self__, thing.__func__
    if isinstance(thing, partial):
        return thing.func, thing.args, thing.keywords
    if not is_users(thing):
        return (id(thing),)
    if isinstance(thing, FunctionType):
        named = (thing.__globals__.get(name) for name in _globals_of(thing))
        return *(cell.cell_contents for cell in thing.__closure__ or ()), *named
    if not hasattr(thing, "__dict__") or hasattr(thing, "__next__"):
        return (float("nan"),)
    skipped = _MODULE_HOOKS if isinstance(thing, torch.nn.Module) else ()
    own = (value for name, value in vars(thing).items() if name not in skipped)
    kind: Any = type(thing)
    return *own, *(getattr(base, name) for base, name in _class_attributes(kind))


@cache
def _globals_of(function: FunctionType) -> list[str]:
    return [name for name in function.__code__.co_names if name in function.__globals__]


@cache
def _class_attributes(kind: Any) -> list[tuple[type, str]]:
    """The methods and plain values that the user's classes define."""
    return [
        (base, name)
        for base in kind.__mro__[:-1]
        if is_users(base)
        for name, value in vars(base).items()
        if isinstance(value, (FunctionType, list, dict, *_VALUES))
        and (name == "__call__" or not name.startswith("__"))
    ]
