"""Which code is a user's own. deeprl assumes nothing about what that code does."""

from types import FunctionType
from typing import Any

_LIBRARIES = {"abc", "builtins", "deeprl", "torch", "typing"}


def is_users(thing: Any) -> bool:
    """For a class, a function or an instance."""
    owner = thing if isinstance(thing, FunctionType | type) else type(thing)
    return str(owner.__module__).partition(".")[0] not in _LIBRARIES


def wrote_state_dict(part: Any) -> bool:
    """Whether a user's class says for itself what its state is."""
    return any(is_users(kind) and "state_dict" in vars(kind) for kind in type(part).__mro__)
