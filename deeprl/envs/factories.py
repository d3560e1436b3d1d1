"""Environments that a Python function makes, and that have no id of their own."""

import re
import secrets
from collections.abc import Callable
from functools import wraps
from hashlib import sha256
from typing import Any
from weakref import WeakValueDictionary

import cloudpickle
import gymnasium as gym

from deeprl.errors import UserError

PREFIX = "factory/"
Factory = Callable[..., gym.Env]
_made: WeakValueDictionary[int, gym.Env] = WeakValueDictionary()


def id_of(factory: Factory) -> str:
    """An id that two factories share only if their code and what it refers to are the same."""
    name = re.sub(r"[^A-Za-z0-9_]", "", getattr(factory, "__name__", "")) or "env"
    try:
        digest = sha256(cloudpickle.dumps(factory)).hexdigest()[:8]
    except Exception:  # it holds a lock, a socket or the like
        digest = secrets.token_hex(4)
    register(env_id := f"{PREFIX}{name}.{digest}-v0", factory)
    return env_id


def register(env_id: str, factory: Factory) -> None:
    if not env_id.startswith(PREFIX):
        raise UserError(f"This run's environment is {env_id}, so it takes no factory.")

    @wraps(factory, assigned=(), updated=())  # for its signature
    def make(**kwargs: Any) -> gym.Env:
        return _checked(factory(**kwargs))

    gym.registry.pop(env_id, None)
    gym.register(env_id, make)


def _checked(env: Any) -> gym.Env:
    if not isinstance(env, gym.Env):
        raise UserError(f"An environment factory must return a gymnasium.Env, not {env!r}.")
    if id(env.unwrapped) in _made:
        raise UserError(
            "The factory returned the same environment twice, and a run needs several. "
            "Make a new one in each call, as in env=lambda: gym.make(...)."
        )
    _made[id(env.unwrapped)] = env.unwrapped
    return env
