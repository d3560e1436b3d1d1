"""Environments that a Python function makes, and that have no id of their own."""

import re
import secrets
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import gymnasium as gym

from deeprl.errors import UserError

PREFIX = "factory/"
Factory = Callable[..., gym.Env]


@cache
def id_of(factory: Factory) -> str:
    """A new id. Its random part keeps a stored run from meeting another factory of that name."""
    name = re.sub(r"[^A-Za-z0-9_]", "", getattr(factory, "__name__", "")) or "env"
    id = f"{PREFIX}{name}.{secrets.token_hex(4)}-v0"
    register(id, factory)
    return id


def register(id: str, factory: Factory) -> None:
    if not id.startswith(PREFIX):
        raise UserError(f"This run's environment is {id}, so it takes no factory.")

    @wraps(factory, assigned=(), updated=())  # for its signature
    def make(**kwargs: Any) -> gym.Env:
        env = factory(**kwargs)
        if not isinstance(env, gym.Env):
            raise UserError(f"An environment factory must return a gymnasium.Env, not {env!r}.")
        return env

    gym.registry.pop(id, None)
    gym.register(id, make)


def without_random_part(id: str) -> str:
    return id.partition(".")[0] if id.startswith(PREFIX) else id
