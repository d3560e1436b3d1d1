"""`deeprl.search`: hyperparameters by Optuna, with pruning and a study that resumes."""

import os
import shlex
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from deeprl.config.overrides import from_keywords, parse, take
from deeprl.config.settings import checked
from deeprl.errors import UserError, require_extra
from deeprl.sweeps.folder import claimed, has_runs, sweep_folder
from deeprl.sweeps.gpus import runs_for_gpus
from deeprl.sweeps.jobs import Job
from deeprl.sweeps.pool import run_jobs
from deeprl.types import Count


@dataclass
class Search:
    """A finished search."""

    path: Path
    """The search's folder, with a run for each trial."""
    study: Any
    """The `optuna.Study`, with every trial's settings and score."""
    best: list[str]
    """The overrides of the best trial."""


def search(
    *overrides: str,
    trials: int = 30,
    config_dir: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    **settings: Any,
) -> Search:
    """Search for the settings with the highest final score, as `deeprl search` does.

    Trials that fall behind are stopped early. Repeat the call with the same `run_dir` to go on.

    Args:
        overrides: Settings as on the command line. `key=interval(a,b)`, `key=range(a,b)` and
            `key=a,b,c` are searched over.
        trials: The number of trials in all, including those that `run_dir` already holds.
        config_dir: A folder of your own config files.
        jobs: The number of trials at a time. The default is one for each core, or two for each GPU.
        settings: More settings, as keywords.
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
    require_extra("optuna", "search")
    from deeprl.sweeps import study as studies

    space = {x.get_key_element(): studies.distribution(x) for x in varied}
    base = Job.base(folder, fixed, config_dir)
    with claimed(folder, base, [str(x.input_line) for x in varied]), studies.quiet_optuna():
        if not has_runs(folder):  # it can only hold the failures of a mistyped command
            (folder / studies.STUDY_FILE).unlink(missing_ok=True)
        study = studies.open_study(base.folder)
        left = max(0, trials - studies.retry_stopped_trials(study))
        print(f"{folder}: {left} of {trials} trials to run", flush=True)
        work = [("a trial", partial(studies.run_trial, base, space))] * left
        at_once = runs_for_gpus([base]) if jobs is None else jobs
        for number, result in enumerate(run_jobs(work, at_once), start=1):
            print(f"[{number}/{left}] {result}", flush=True)
    if not any(trial.state.name == "COMPLETE" for trial in study.trials):
        raise UserError("No trial of the search completed.")
    best = fixed + studies.as_overrides(study.best_params)
    print(f"best: trial {study.best_trial.number}, with {study.best_value:.5g} on its one seed")
    own_config = [] if config_dir is None else ["--config-dir", os.fspath(config_dir)]
    check = ["deeprl", "train", "-m", *own_config, *best, "seed=range(1001,1011)"]
    print(f"The best of many is lucky, so measure it on new seeds:\n  {shlex.join(check)}")
    return Search(folder, study, best)


main = search  # it prints as it goes
