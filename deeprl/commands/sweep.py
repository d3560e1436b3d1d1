"""`deeprl.sweep`, which is `deeprl train -m`: a run for each combination of settings."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from deeprl.config.catalog import folders
from deeprl.config.overrides import MOST_RUNS, from_keywords, parse, swept_values, take
from deeprl.errors import UserError
from deeprl.sweeps.folder import claimed, sweep_folder
from deeprl.sweeps.jobs import Job, Outcome
from deeprl.sweeps.pool import run_jobs

_LONGEST_NAME = 120


@dataclass
class Sweep:
    path: Path
    runs: list[Path]
    failures: dict[str, str]
    """Why each run that did not finish failed, by its name."""
    table: str

    def __fspath__(self) -> str:
        return os.fspath(self.path)


def sweep(
    *overrides: str,
    config_dir: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    **settings: Any,
) -> Sweep:
    """Train every combination of `key=a,b` and `key=range(n)`, `jobs` at a time (one a core).

    Into a folder that it has filled before, it trains only what is missing.
    """
    if callable(settings.get("env")):
        raise UserError("A sweep's processes need a registered id: env=gym env.id=my_module:My-v0.")
    parsed = parse([*overrides, *from_keywords(settings)], sweeping=True)
    if take(parsed, "resume") is not None:
        raise UserError("To finish a sweep, repeat its command with its run_dir, and no resume.")
    folder = sweep_folder(take(parsed, "run_dir"), "sweep")
    own_config = None if config_dir is None else str(folders(config_dir)[0])
    of_launcher = [str(x.input_line) for x in parsed if x.is_hydra_override()]
    of_runs = {x.get_key_element(): x for x in parsed if not x.is_hydra_override()}
    fixed = [str(x.input_line) for x in of_runs.values() if not x.is_sweep_override()]
    axes = {key: swept_values(x) for key, x in of_runs.items() if x.is_sweep_override()}
    if not 0 < prod(map(len, axes.values())) <= MOST_RUNS:
        raise UserError(f"A sweep must have between 1 and {MOST_RUNS:,} runs.")
    launcher = None
    if of_launcher:
        from deeprl.config.launcher import Launcher  # finding plugins is slow

        launcher = Launcher(of_launcher, folder, own_config)

    everything = []
    for values in product(*axes.values()):
        own = [f"{key}={value}" for key, value in zip(axes, values, strict=True)]
        everything.append(Job(folder.absolute() / _name(sorted(own)), fixed + own, own_config))
    with claimed(folder, fixed, list(axes), own_config, {job.folder for job in everything}):
        missing = [job for job in everything if not (job.folder / "summary.json").exists()]
        print(f"{folder}: {len(missing)} of {len(everything)} runs to train", flush=True)
        if launcher is not None and missing:
            outcomes: Iterable[Outcome] = launcher.run(missing)
        else:
            outcomes = run_jobs([(job.folder.name, job) for job in missing], jobs)
        failures = _report(outcomes, len(missing))
    runs = [folder / job.folder.name for job in everything]
    print(table := _table(runs), flush=True)
    return Sweep(folder, runs, failures, table)


def _name(overrides: list[str]) -> str:
    """Readable, safe in any file system, and different for different overrides."""
    pairs = [line.lstrip("+").partition("=") for line in overrides]
    exact = ",".join(f"{key.replace('/', '.')}={value}" for key, _, value in pairs) or "run"
    safe = re.sub(r"[^A-Za-z0-9_.,=+-]+", "_", exact.replace("'", ""))[:_LONGEST_NAME]
    return safe if safe == exact else f"{safe}-{sha256(exact.encode()).hexdigest()[:6]}"


def _report(outcomes: Iterable[Outcome], total: int) -> dict[str, str]:
    failures: dict[str, str] = {}
    for number, outcome in enumerate(outcomes, start=1):
        repeated = outcome.error != "stopped" and outcome.error in failures.values()
        shown = outcome._replace(error="failed, as above") if repeated else outcome
        print(f"[{number}/{total}] {shown}", flush=True)
        if outcome.error is not None:
            failures[outcome.name] = outcome.error
    return failures


def _table(runs: list[Path]) -> str:
    from deeprl.reports.comparison.table import score_table  # SciPy is slow to import
    from deeprl.runs.results import find_groups

    started = [run for run in runs if (run / "episodes.csv").exists()]
    return score_table(find_groups(started)) if started else ""
