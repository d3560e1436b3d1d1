"""A search's Optuna study, which its workers share through a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any

import optuna
from hydra.core.override_parser.types import IntervalSweep, Override, RangeSweep
from optuna import distributions
from optuna.storages import journal
from optuna.trial import TrialState

from deeprl.config.overrides import swept_values
from deeprl.errors import UserError
from deeprl.runs.files import reading
from deeprl.seeding import derive_seed
from deeprl.sweeps.jobs import Job, JobResult

if TYPE_CHECKING:
    from deeprl.runs.run import Progress

STUDY_FILE = "study.log"


@contextmanager
def quiet_optuna() -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)


def distribution(override: Override) -> distributions.BaseDistribution:
    sweep: Any = override.value()
    log = "log" in sweep.tags
    try:
        if isinstance(sweep, IntervalSweep):
            whole = isinstance(sweep.start, int)
            kind: Any = distributions.IntDistribution if whole else distributions.FloatDistribution
            return kind(sweep.start, sweep.end, log=log)
        if isinstance(sweep, RangeSweep) and isinstance(sweep.step, int) and sweep.step > 0:
            values = range(int(sweep.start or 0), int(sweep.stop or 0), sweep.step)
            return distributions.IntDistribution(values[0], values[-1], log=log, step=sweep.step)
        return distributions.CategoricalDistribution(swept_values(override))
    except (ValueError, IndexError) as error:
        raise UserError(f"{override.input_line} cannot be searched: {error}") from None


def open_study(folder: Path) -> optuna.Study:
    path = folder / STUDY_FILE
    with reading(path):
        lock = journal.JournalFileOpenLock(str(path))  # the default, a link, fails on Windows
        return optuna.create_study(
            storage=journal.JournalStorage(journal.JournalFileBackend(str(path), lock)),
            study_name="deeprl",
            direction="maximize",
            load_if_exists=True,
            # Not at the first evaluation, where a slow starter looks like a failure.
            pruner=optuna.pruners.MedianPruner(n_startup_trials=5, n_warmup_steps=1),
        )


def retry_stopped_trials(study: optuna.Study) -> int:
    """Queue anew the trials that a stop cut short, and count those that ran to an end."""
    for trial in study.get_trials(states=[TrialState.RUNNING]):
        study.tell(trial.number, state=TrialState.FAIL)
        study.enqueue_trial(trial.params)
    return sum(
        trial.state in (TrialState.COMPLETE, TrialState.PRUNED) or "error" in trial.user_attrs
        for trial in study.trials
    )


@quiet_optuna()
def run_trial(base: Job, space: dict[str, Any]) -> JobResult:
    study = open_study(base.folder)
    trial = study.ask()
    # Seeded by the trial, or parallel workers would all propose the same.
    study.sampler = optuna.samplers.TPESampler(seed=derive_seed(0, trial.number) % 2**32)
    own = as_overrides({key: _suggest(trial, key, kind) for key, kind in space.items()})
    scores: list[float] = []
    pruned = False

    def prune(progress: "Progress") -> None:
        nonlocal pruned
        if "eval/return" in progress.scalars and not progress.final:
            scores.append(progress.scalars["eval/return"])
            trial.report(scores[-1], len(scores) - 1)
            if pruned := trial.should_prune():
                progress.stop()

    result = base.varied(f"trial-{trial.number}", own)([prune])
    result = result._replace(name=" ".join([result.name, *own]))
    if pruned:
        study.tell(trial, state=TrialState.PRUNED)
        return result._replace(score=None, error=f"pruned at {scores[-1]:.5g}")
    if result.score is not None and isfinite(result.score):
        study.tell(trial, result.score)
    elif result.error != "stopped":  # one that was stopped stays running, and is tried again
        trial.set_user_attr("error", result.error)
        study.tell(trial, state=TrialState.FAIL)
    return result


def _suggest(trial: Any, key: str, kind: Any) -> Any:
    if hasattr(kind, "choices"):
        return trial.suggest_categorical(key, kind.choices)
    suggest = trial.suggest_int if isinstance(kind.low, int) else trial.suggest_float
    return suggest(key, kind.low, kind.high, step=kind.step, log=kind.log)


def as_overrides(params: dict[str, Any]) -> list[str]:
    return [f"{key}={f'{x:.4g}' if isinstance(x, float) else x}" for key, x in params.items()]
