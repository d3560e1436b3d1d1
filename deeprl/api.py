"""`deeprl.train`, which the command line calls too."""

import os
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any

import gymnasium as gym
from hydra.core.override_parser.types import Override

from deeprl.config.composing import Composer
from deeprl.config.overrides import from_keywords, parse, take
from deeprl.config.resuming import amend
from deeprl.envs.factories import id_of
from deeprl.errors import UnsupportedError, UserError
from deeprl.hardware import resolve_hardware
from deeprl.runs.assembly import training_agent, training_envs
from deeprl.runs.callbacks import Callback
from deeprl.runs.folder import RunFolder
from deeprl.runs.loading import as_names, settings_with_env
from deeprl.runs.starting import Run, resume, start


def train(
    *overrides: str,
    config_dir: str | os.PathLike[str] | None = None,
    callbacks: Sequence[Callback] = (),
    **settings: Any,
) -> Run:
    """Train an agent, and return its finished run.

    Settings are those of the command line, as text or as keywords:
    `train("algo.lr=1e-3", algo="dqn", env="cartpole", eval={"episodes": 5})`. `env` may also be a
    function that makes one environment. Each callback gets a `Progress` whenever the run logs.
    """
    if callable(callbacks) or not all(map(callable, callbacks := list(callbacks or ()))):
        raise UserError("callbacks must be a list of functions.")
    if isinstance(settings.get("env"), gym.Env):
        raise UserError("A run needs several environments. Pass a function: env=lambda: MyEnv().")
    factory = settings.pop("env") if callable(settings.get("env")) else None
    parsed = parse([*overrides, *from_keywords(settings)])
    trust = as_names(take(parsed, "trust") or ())
    if (run := take(parsed, "resume")) is not None:
        stored = settings_with_env(run, trust, factory)
        return resume(RunFolder(run), amend(stored, parsed, run), callbacks)

    if factory is not None:
        parsed += parse(["env=gym", f"env.id={id_of(factory)}"])
    composer = Composer(config_dir)
    try:
        return start(composer.compose(parsed), callbacks)
    except UnsupportedError as error:
        able = _able_algorithms(composer, parsed)
        raise UnsupportedError(
            f"The algorithm cannot serve this environment: {error} These can: {', '.join(able)}."
        ) from None


def _able_algorithms(composer: Composer, overrides: list[Override]) -> list[str]:
    of_env = [override for override in overrides if override.key_or_group.startswith("env")]
    able = []
    for name in composer.options("algo"):
        with suppress(UserError):
            settings = composer.compose(
                [*of_env, *parse([f"algo={name}", "env.num_envs=1", "env.workers=0"])]
            )
            with closing(training_envs(settings)) as envs:
                training_agent(resolve_hardware(settings), envs)
            able.append(name)
    return able
