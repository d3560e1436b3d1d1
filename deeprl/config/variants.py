"""Environments as the user names them, and the one that a stored agent is to be tried on."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import gymnasium as gym
from omegaconf import OmegaConf

from deeprl.config.hydra_adapter import config_errors
from deeprl.config.overrides import from_keywords, parse
from deeprl.config.settings import EnvSettings, Settings, Variant, checked
from deeprl.envs.functions import PREFIX, id_of
from deeprl.errors import UserError


def is_made_in_python(env: Any, argument: str) -> bool:
    """Whether `env` needs an id from `id_of`, and is no setting."""
    if isinstance(env, gym.Env):
        raise UserError(
            f"A run needs several environments. Pass a function: {argument}=lambda: MyEnv()."
        )
    return callable(env) or isinstance(env, gym.vector.VectorEnv)


def chosen_env(settings: Settings, overrides: Sequence[str], env: Any) -> EnvSettings:
    """The run's evaluation environment, changed by `env.id=` and `env.kwargs.KEY=` overrides.

    `env` is an id, a function, or a dict of those settings. A function is registered.
    """
    base = settings.for_evaluation().env
    if is_made_in_python(env, "env"):
        made = settings.env.varied(Variant(id_of(env)))
        # It stands in for the run's own function, and so gets that one's arguments.
        stands_in = base.id.startswith(PREFIX)
        base = made.varied(Variant(None, _taken_by(env, base.kwargs))) if stands_in else made
    elif env is not None:
        key = "env" if isinstance(env, dict) else "env.id"
        overrides = [*overrides, *from_keywords({key: env})]
    variant = _parsed(overrides)
    if variant.id is not None and not base.has_id(variant.id):
        base = settings.env
    return base.varied(variant)


def _parsed(overrides: Sequence[str]) -> Variant:
    config = OmegaConf.create()
    for override in parse([str(line).removeprefix("eval.") for line in overrides]):
        key = override.key_or_group.replace("env.path", "env.kwargs.path")
        if override.input_line in ("env=gym", "env=atari", "env=mdp"):
            continue  # as typed for train, beside env.id or env.path
        if override.is_delete() or not key.startswith(("env.id", "env.kwargs")):
            raise UserError(
                f"{override.input_line} cannot change a stored run. It takes env.id=ID and "
                "env.kwargs.KEY=VALUE, and the options that --help lists."
            )
        with config_errors():
            OmegaConf.update(config, key.removeprefix("env."), override.value())
    return checked(OmegaConf.to_container(config), Variant, "env")


def _taken_by(function: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    taken = {}
    for name, value in kwargs.items():
        with suppress(TypeError, ValueError):
            if name != "max_episode_steps" or not callable(function):  # Gymnasium takes this one
                inspect.signature(function).bind_partial(**{name: value})
            taken[name] = value
    return taken
