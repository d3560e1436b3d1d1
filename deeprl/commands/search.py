"""`deeprl.search`: hyperparameters by Optuna, with pruning and a study that resumes."""

import os
import shlex
from dataclasses import dataclass, replace
from functools import partial
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.core.override_parser.types import IntervalSweep, Override, RangeSweep

from deeprl.config.catalog import folders
from deeprl.config.overrides import from_keywords, parse, swept_values, take
from deeprl.config.settings import checked
from deeprl.errors import UserError, import_extra
from deeprl.runs.files import reading
from deeprl.seeding import derive_seed
from deeprl.sweeps.folder import claimed, sweep_folder
from deeprl.sweeps.jobs import Job, Outcome
from deeprl.sweeps.pool import run_jobs
from deeprl.types import Count

if TYPE_CHECKING:
    from deeprl.runs.callbacks import Progress

_STUDY = "study.log"


@dataclass
class Search:
    path: Path
    study: Any
    """Optuna's."""
    best: list[str]
    """The overrides of the best trial."""


def search(
    *overrides: str,
    trials: int = 30,
    config_dir: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    **settings: Any,
) -> Search:
    """Maximise the final score over `key=interval(a,b)`, `key=range(a,b)` and `key=a,b,c`.

    It goes on until the study in `run_dir` has `trials` trials.
    """
    trials = checked(trials, Count, "trials")
    parsed = parse([*overrides, *from_keywords(settings)], sweeping=True)
    if any(x.is_hydra_override() or x.key_or_group == "resume" for x in parsed):
        raise UserError("A search runs on this machine. To go on with one, repeat its command.")
    folder = sweep_folder(take(parsed, "run_dir"), "search")
    fixed = [str(x.input_line) for x in parsed if not x.is_sweep_override()]
    varied = [x for x in parsed if x.is_sweep_override()]
    if not varied:
        raise UserError("Give something to search, as in 'algo.lr=tag(log,interval(1e-4,1e-2))'.")
    space = {x.get_key_element(): _distribution(x) for x in varied}
    job = Job(folder.absolute(), fixed, None if config_dir is None else str(folders(config_dir)[0]))

    with claimed(folder, fixed, [str(x.input_line) for x in varied], job.config_dir):
        if not any(folder.glob("*/config.yaml")):  # all that it can hold is a slip's failures
            (folder / _STUDY).unlink(missing_ok=True)
        study = _open(job.folder)
        left = max(0, trials - _retry_cut_trials(study))
        print(f"{folder}: {left} of {trials} trials to run", flush=True)
        work = [("a trial", partial(_run_trial, job, space))] * left
        for number, outcome in enumerate(run_jobs(work, jobs), start=1):
            print(f"[{number}/{left}] {outcome}", flush=True)
    if not any(trial.state.name == "COMPLETE" for trial in study.trials):
        raise UserError("No trial of the search completed.")
    best = fixed + _as_overrides(study.best_params)
    print(f"best: trial {study.best_trial.number}, with {study.best_value:.5g} on its one seed")
    own_config = [] if config_dir is None else ["--config-dir", os.fspath(config_dir)]
    check = ["deeprl", "train", "-m", *own_config, *best, "seed=range(1001,1011)"]
    print(f"The best of many is lucky, so measure it on new seeds:\n  {shlex.join(check)}")
    return Search(folder, study, best)


def _distribution(override: Override) -> Any:
    kinds = import_extra("optuna", "search").distributions
    sweep: Any = override.value()
    log = "log" in sweep.tags
    try:
        if isinstance(sweep, IntervalSweep):
            whole = isinstance(sweep.start, int)
            kind = kinds.IntDistribution if whole else kinds.FloatDistribution
            return kind(sweep.start, sweep.end, log=log)
        if isinstance(sweep, RangeSweep) and isinstance(sweep.step, int) and sweep.step > 0:
            values = range(int(sweep.start or 0), int(sweep.stop or 0), sweep.step)
            return kinds.IntDistribution(values[0], values[-1], log=log, step=sweep.step)
        return kinds.CategoricalDistribution(swept_values(override))
    except (ValueError, IndexError) as error:
        raise UserError(f"{override.input_line} cannot be searched: {error}") from None


def _open(folder: Path) -> Any:
    optuna = import_extra("optuna", "search")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    path = folder / _STUDY
    with reading(path):
        journal = optuna.storages.journal
        lock = journal.JournalFileOpenLock(str(path))  # the default, a link, fails on Windows
        return optuna.create_study(
            storage=journal.JournalStorage(journal.JournalFileBackend(str(path), lock)),
            study_name="deeprl",
            direction="maximize",
            load_if_exists=True,
            # Not at the first evaluation, where a slow starter looks like a failure.
            pruner=optuna.pruners.MedianPruner(n_startup_trials=5, n_warmup_steps=1),
        )


def _retry_cut_trials(study: Any) -> int:
    """Queue anew the trials that a stop cut short, and count those that ran to an end."""
    states = import_extra("optuna", "search").trial.TrialState
    for trial in study.get_trials(states=[states.RUNNING]):
        study.tell(trial.number, state=states.FAIL)
        study.enqueue_trial(trial.params)
    return sum(
        trial.state in (states.COMPLETE, states.PRUNED) or "error" in trial.user_attrs
        for trial in study.trials
    )


def _run_trial(base: Job, space: dict[str, Any]) -> Outcome:
    optuna = import_extra("optuna", "search")
    study = _open(base.folder)
    trial = study.ask()
    # Seeded by the trial, or parallel workers would all propose the same.
    study.sampler = optuna.samplers.TPESampler(seed=derive_seed(0, trial.number) % 2**32)
    own = _as_overrides({key: _suggest(trial, key, kind) for key, kind in space.items()})
    scores: list[float] = []
    pruned = False

    def prune(progress: "Progress") -> None:
        nonlocal pruned
        if "eval/return" in progress.scalars and not progress.final:
            scores.append(progress.scalars["eval/return"])
            trial.report(scores[-1], len(scores) - 1)
            if pruned := trial.should_prune():
                progress.stop()

    folder = base.folder / f"trial-{trial.number}"
    outcome = replace(base, folder=folder, overrides=base.overrides + own)([prune])
    outcome = outcome._replace(name=" ".join([outcome.name, *own]))
    if pruned:
        study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        return outcome._replace(score=None, error=f"pruned at {scores[-1]:.5g}")
    if outcome.score is not None and isfinite(outcome.score):
        study.tell(trial, outcome.score)
    elif outcome.error != "stopped":  # one that was stopped stays running, and is tried again
        trial.set_user_attr("error", outcome.error)
        study.tell(trial, state=optuna.trial.TrialState.FAIL)
    return outcome


def _suggest(trial: Any, key: str, kind: Any) -> Any:
    if hasattr(kind, "choices"):
        return trial.suggest_categorical(key, kind.choices)
    suggest = trial.suggest_int if isinstance(kind.low, int) else trial.suggest_float
    return suggest(key, kind.low, kind.high, step=kind.step, log=kind.log)


def _as_overrides(params: dict[str, Any]) -> list[str]:
    return [f"{key}={f'{x:.4g}' if isinstance(x, float) else x}" for key, x in params.items()]
