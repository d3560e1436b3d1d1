"""`deeprl.evaluate`: a stored agent, on its own environment or on another."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec.structs import replace

from deeprl.acceleration.hardware import cpu_setup, torch_defaults
from deeprl.agents.trained import TrainedAgent
from deeprl.config.settings import EvalSettings, Settings, checked
from deeprl.envs.functions import Factory
from deeprl.reports.scores import Evaluation
from deeprl.runs.assembly import final_evaluation_seed, score, task_of
from deeprl.runs.global_random import seeded_globals
from deeprl.runs.held_out import check_fit, check_numbering, functions_forgotten
from deeprl.runs.loading import load, trusted_settings

OtherEnv = str | Factory | dict[str, Any] | None


def evaluate(
    run: str | os.PathLike[str],
    *overrides: str,
    episodes: int | None = None,
    epsilon: float | None = None,
    seed: int | None = None,
    best: bool = False,
    device: str = "cpu",
    trust: str | Collection[str] = (),
    env: OtherEnv = None,
) -> Evaluation:
    """Score a stored agent. What is not given is as in the run's own final evaluation.

    Another environment is given as `env`, which is an id, a function or `{"kwargs": {...}}`, or by
    the overrides `env.id=ID` and `env.kwargs.KEY=VALUE`.
    """
    with tried_on(run, overrides, env, best=best, device=device, trust=trust) as (
        settings,
        trained,
    ):
        given = {"episodes": episodes, "epsilon": epsilon}
        config = msgspec.to_builtins(settings.eval)
        config |= {key: value for key, value in given.items() if value is not None}
        settings = replace(settings, eval=checked(config, EvalSettings, "eval"))
        seed = final_evaluation_seed(settings.seed if seed is None else seed)
        with cpu_setup(settings.threads if isinstance(settings.threads, int) else 1):
            return score(trained.agent, settings, seed)


@contextmanager
def tried_on(
    run: str | os.PathLike[str], overrides: Sequence[str], env: OtherEnv, **options: Any
) -> Iterator[tuple[Settings, TrainedAgent]]:
    """A run's agent, and its settings with the chosen environment as `env`, until the block ends.

    `options` are those of `load`.
    """
    stored = trusted_settings(run, options["trust"])
    settings = stored.for_evaluation()
    with functions_forgotten(), torch_defaults(), seeded_globals(stored.seed):
        trained = load(run, **options)
        if overrides or env is not None:
            from deeprl.config.variants import chosen_env  # Hydra is slow to import

            settings = replace(settings, env=chosen_env(stored, overrides, env))
            check_fit(trained.task, task_of(settings), settings.env.id)
            check_numbering(stored.env, settings.env)
        yield settings, trained
