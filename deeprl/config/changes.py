"""What may change when a stored run is resumed, or is tried on another environment."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import gymnasium as gym
import msgspec
from hydra.core.override_parser.types import Override
from omegaconf import OmegaConf

from deeprl.config.hydra_adapter import config_errors
from deeprl.config.overrides import from_keywords, parse
from deeprl.config.plain import merged, nested
from deeprl.config.settings import EnvSettings, Settings, Variant, checked, flatten, is_harmless
from deeprl.envs.functions import PREFIX, id_of
from deeprl.errors import UserError, suggest

# Besides the harmless settings, a resumed run may change these.
_CHANGEABLE = {"steps", "precision", "eval"}


def amend(settings: Settings, overrides: list[Override], run: str) -> Settings:
    """Overrides that repeat a stored value pass, so that a job script can keep its arguments."""
    config = msgspec.to_builtins(settings)
    # Of the files in one group, the last is the one chosen, and the others those it builds on.
    choices = dict(file.rpartition("/")[::2] for file in settings.files)
    stored = flatten(config, sections=True) | choices
    stored |= {"algo": settings.algo.get("name"), "env": settings.env.name}
    last_typed = {line.partition("=")[0].lstrip("+~"): line for line in settings.overrides}
    for override in overrides:
        key, value = override.key_or_group, override.value()
        if key not in stored and not key.startswith(("algo", "env.kwargs", "eval.env.kwargs")):
            raise UserError(f"There is no setting {key}.{suggest(key, stored)}")
        if (is_harmless(key) or key.partition(".")[0] in _CHANGEABLE) and not override.is_delete():
            config = merged(config, nested(key, value))
        elif override.input_line == last_typed.get(key):
            continue  # such as recipe=auto, which is stored as what it chose
        elif key not in stored or stored[key] != value or override.is_delete():
            raise UserError(
                f"{override.input_line} would change the run, so it cannot go with resume. "
                f"To start a new run from its weights, use init_from={run}"
            )
    # `algo=dqn` alone names DQN with its own parts, which is not a run that swapped one.
    given = {override.key_or_group for override in overrides}
    missing = [x for key, x in last_typed.items() if key.startswith("algo/") and key not in given]
    if "algo" in given and missing:
        raise UserError(
            f"algo={settings.algo['name']} would change the run, which has {' '.join(missing)}. "
            f"Repeat that too or leave algo= out, or start a new run with init_from={run}"
        )
    return checked(config, Settings)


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
    is_other = variant.id is not None and not base.has_id(variant.id)
    return (settings.env if is_other else base).varied(variant)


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
