"""`deeprl.train`: from a caller's arguments to a run. Sweeps and the command line call it too."""

import os
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any

from hydra.core.override_parser.types import Override

from deeprl.acceleration.hardware import torch_defaults
from deeprl.config import catalog
from deeprl.config.compose import compose
from deeprl.config.hardware import resolve_hardware
from deeprl.config.overrides import from_keywords, parse, take
from deeprl.config.resume import amend
from deeprl.config.settings import Settings
from deeprl.config.variants import is_made_in_python
from deeprl.envs.functions import PREFIX, Factory, id_of, register
from deeprl.errors import UnsupportedError, UserError
from deeprl.runs.assembly import training_agent, training_envs
from deeprl.runs.callbacks import Callback
from deeprl.runs.folder import RunFolder
from deeprl.runs.global_random import seeded_globals
from deeprl.runs.held_out import functions_forgotten
from deeprl.runs.loader import trusted_settings
from deeprl.runs.run import Run
from deeprl.runs.start import resume, start


@torch_defaults()
def train(
    *overrides: str,
    config_dir: str | os.PathLike[str] | None = None,
    callbacks: Sequence[Callback] = (),
    eval_env: str | Factory | None = None,
    **settings: Any,
) -> Run:
    """Train an agent, or resume a run, and return the finished run.

    For example: `train("algo.lr=1e-3", algo="dqn", env="cartpole", eval={"episodes": 5})`.

    Args:
        overrides: Settings as text, just as on the command line.
        config_dir: A folder of your own config files.
        callbacks: Functions that are called with a `Progress` whenever the run logs or evaluates.
        eval_env: A held-out environment to evaluate on, as an id or a function that makes one.
        settings: Settings as keywords. `env` may also be a function that makes one environment,
            and `resume` names the folder of a run to continue.
    """
    if callable(callbacks) or not all(map(callable, callbacks := list(callbacks or ()))):
        raise UserError("callbacks must be a list of functions.")
    factory = settings.pop("env") if is_made_in_python(settings.get("env"), "env") else None
    eval_factory: Any = eval_env if is_made_in_python(eval_env, "eval_env") else None
    if eval_env is not None and eval_factory is None:
        settings["eval.env"] = {"id": eval_env} if isinstance(eval_env, str) else eval_env
    parsed = parse([*overrides, *from_keywords(settings)])
    trust = take(parsed, "trust") or ()
    if (run := take(parsed, "resume")) is not None:
        stored = trusted_settings(run, trust)
        with functions_forgotten(keep_new=True):
            parsed += _register_again(stored, factory, eval_factory)
            return resume(RunFolder(run), amend(stored, parsed, run), callbacks)

    parsed += _register(factory, eval_factory)
    with seeded_globals(0):  # composing opens the environment, which may draw from them
        try:
            return start(compose(parsed, config_dir), callbacks)
        except UnsupportedError as error:
            able = ", ".join(_able_algorithms(parsed, config_dir))
            raise UnsupportedError(
                f"The algorithm cannot serve this environment: {error} These can: {able}."
            ) from None


def _register(factory: Factory | None, eval_factory: Factory | None) -> list[Override]:
    """Give each function that makes environments an id, and return the overrides that name it."""
    lines = [] if factory is None else ["env=gym", f"env.id={id_of(factory)}"]
    return parse(lines if eval_factory is None else [*lines, f"eval.env.id={id_of(eval_factory)}"])


def _register_again(
    stored: Settings, factory: Factory | None, eval_factory: Factory | None
) -> list[Override]:
    """In a resumed run, each function takes the id that the run stored for it, if there is one."""
    if factory is not None:
        register(stored.env.id, factory)
    held_out = stored.eval.env.id or ""
    if eval_factory is not None and held_out.startswith(PREFIX) and held_out != stored.env.id:
        register(held_out, eval_factory)
        return []
    return _register(None, eval_factory)


def _able_algorithms(overrides: list[Override], config_dir: catalog.ConfigDir) -> list[str]:
    of_env = [override for override in overrides if override.key_or_group.startswith("env")]
    able = []
    for name in catalog.options("algo", config_dir):
        with suppress(UserError):
            trial = parse([f"algo={name}", "env.num_envs=1", "env.workers=0"])
            settings = compose(of_env + trial, config_dir)
            with closing(training_envs(settings)) as envs:
                training_agent(resolve_hardware(settings), envs)
            able.append(name)
    return able
