"""`deeprl evaluate` and `deeprl.evaluate`."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec.structs import replace

from deeprl.acceleration.hardware import torch_defaults, torch_threads
from deeprl.agents.trained import TrainedAgent
from deeprl.config.settings import EvalSettings, Settings, checked
from deeprl.envs.functions import Factory
from deeprl.reports.scores import Evaluation
from deeprl.runs.agent_file import load
from deeprl.runs.assembly import task_of
from deeprl.runs.evaluation import (
    check_fit,
    check_numbering,
    final_evaluation_seed,
    functions_forgotten,
    score,
)
from deeprl.runs.global_random import seeded_globals
from deeprl.runs.trust import Trust, trusted_settings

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
    """Score a stored agent. With no options, this repeats the run's own final evaluation.

    Args:
        run: The run's folder, or the result of `train`. The run is not changed.
        overrides: `env.id=ID` and `env.kwargs.KEY=VALUE`, to evaluate on another environment.
        episodes: The number of episodes. The default is the run's `eval.episodes`.
        epsilon: The share of random actions. The default is the run's `eval.epsilon`.
        seed: The seed from which the episodes follow. The default is the run's.
        best: Score the agent with the best evaluation, and not the final one.
        device: Where the agent computes: "auto", "cpu", "cuda" or "cuda:N".
        trust: The packages outside deeprl that the run may import.
        env: Another environment, as an id, a function that makes one, or `{"kwargs": {...}}`.
    """
    with opened_run(run, overrides, env, trust, best=best, device=device) as (settings, trained):
        given = {"episodes": episodes, "epsilon": epsilon}
        config = msgspec.to_builtins(settings.eval)
        config |= {key: value for key, value in given.items() if value is not None}
        settings = replace(settings, eval=checked(config, EvalSettings, "eval"))
        seed = final_evaluation_seed(settings.seed if seed is None else seed)
        with torch_threads(settings.threads if isinstance(settings.threads, int) else 1):
            return score(trained.agent, settings, seed)


def main(*overrides: str, run: str, **options: Any) -> None:
    print(evaluate(run, *overrides, **options))


@contextmanager
def opened_run(
    run: str | os.PathLike[str],
    overrides: Sequence[str],
    env: OtherEnv,
    trust: Trust,
    **options: Any,
) -> Iterator[tuple[Settings, TrainedAgent]]:
    """A run's agent, and its settings with the chosen environment as `env`, until the block ends.

    `options` are those of `load`.
    """
    stored = trusted_settings(run, trust)
    settings = stored.for_evaluation()
    with functions_forgotten(), torch_defaults(), seeded_globals(stored.seed):
        trained = load(run, trust=trust, **options)
        if overrides or env is not None:
            from deeprl.config.changes import chosen_env  # Hydra is slow to import

            settings = replace(settings, env=chosen_env(stored, overrides, env))
            check_fit(trained.task, task_of(settings), settings.env.id)
            check_numbering(stored.env, settings.env)
        yield settings, trained
