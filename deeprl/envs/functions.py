"""Environments that a Python function makes, and that have no id of their own."""

import re
import secrets
from collections.abc import Callable
from hashlib import sha256
from typing import Any
from weakref import WeakValueDictionary

import cloudpickle
import gymnasium as gym
from gymnasium.vector import VectorEnv

from deeprl.errors import UserError

PREFIX = "factory/"
Factory = Callable[..., gym.Env | VectorEnv] | VectorEnv
_made: WeakValueDictionary[int, Any] = WeakValueDictionary()


class IsVectorError(Exception):
    """One environment was asked for, and the factory gives a vector. The argument is its size."""


class EntryPoint:
    """What Gymnasium's registry holds for a factory."""

    def __init__(self, factory: Factory) -> None:
        self._factory = factory
        self.borrowed = isinstance(factory, VectorEnv)
        self.__wrapped__ = (lambda: None) if self.borrowed else factory  # for its signature

    def __deepcopy__(self, memo: Any) -> "EntryPoint":
        return self  # Gymnasium copies specs, and a factory may hold what cannot be copied

    def __call__(self, **kwargs: Any) -> gym.Env:
        env = self.make(**kwargs)
        if isinstance(env, VectorEnv):
            if not self.borrowed:
                env.close()
            raise IsVectorError(env.num_envs)
        return env

    def make(self, **kwargs: Any) -> Any:
        if isinstance(self._factory, VectorEnv):
            return self._factory
        env = self._factory(**kwargs)
        if not isinstance(env, gym.Env | VectorEnv):
            raise UserError(
                f"An environment factory must return a gymnasium.Env or VectorEnv, not {env!r}."
            )
        if id(env.unwrapped) in _made:
            raise UserError(
                "The factory returned the same environment twice, and a run needs several. "
                "Make a new one in each call, as in env=lambda: gym.make(...)."
            )
        _made[id(env.unwrapped)] = env.unwrapped
        return env


def id_of(factory: Factory) -> str:
    """An id that two factories share only if their code and what it refers to are the same."""
    given = type(factory.unwrapped) if isinstance(factory, VectorEnv) else factory
    name = re.sub(r"[^A-Za-z0-9_]", "", getattr(given, "__name__", "")) or "env"
    try:
        digest = sha256(cloudpickle.dumps(factory)).hexdigest()[:8]
    except Exception:  # it holds a lock, a socket or the like
        digest = secrets.token_hex(4)
    register(env_id := f"{PREFIX}{name}.{digest}-v0", factory)
    return env_id


def register(env_id: str, factory: Factory) -> None:
    if not env_id.startswith(PREFIX):
        raise UserError(f"This run's environment is {env_id}, so it takes no factory.")
    gym.registry.pop(env_id, None)
    gym.register(env_id, EntryPoint(factory))
