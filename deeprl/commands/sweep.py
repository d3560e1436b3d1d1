"""`deeprl.sweep`, which is `deeprl train -m`: a run for each combination of settings."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deeprl.config.overrides import from_keywords, parse, swept_values, take
from deeprl.errors import UserError
from deeprl.runs import layout
from deeprl.sweeps.folder import claimed, sweep_folder
from deeprl.sweeps.gpus import runs_for_gpus
from deeprl.sweeps.jobs import Job, grid_jobs
from deeprl.sweeps.pool import run_jobs


@dataclass
class Sweep:
    """A finished sweep. It can be passed to `deeprl.plot`."""

    path: Path
    """The sweep's folder."""
    runs: list[Path]
    """The folder of each run."""
    failures: dict[str, str]
    """Why each run that did not finish failed, by its name."""
    table: str
    """The final scores, as `deeprl.plot` gives them."""

    def __fspath__(self) -> str:
        return os.fspath(self.path)


def sweep(
    *overrides: str,
    config_dir: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    **settings: Any,
) -> Sweep:
    """Train a run for every combination of some settings, as `deeprl train -m` does.

    If `run_dir` holds an earlier pass of the same sweep, only the missing runs are trained.

    Args:
        overrides: Settings as on the command line. `key=a,b` and `key=range(n)` are swept over.
        config_dir: A folder of your own config files.
        jobs: The number of runs at a time. The default is one for each core, or two for each GPU.
        settings: More settings, as keywords.
    """
    if callable(settings.get("env")):
        raise UserError("A sweep's processes need a registered id: env=gym env.id=my_module:My-v0.")
    parsed = parse([*overrides, *from_keywords(settings)], sweeping=True)
    if take(parsed, "resume") is not None:
        raise UserError("To finish a sweep, repeat its command with its run_dir, and no resume.")
    folder = sweep_folder(take(parsed, "run_dir"), "sweep")
    of_launcher = [str(x.input_line) for x in parsed if x.is_hydra_override()]
    of_runs = {x.get_key_element(): x for x in parsed if not x.is_hydra_override()}
    fixed = [str(x.input_line) for x in of_runs.values() if not x.is_sweep_override()]
    axes = {key: swept_values(x) for key, x in of_runs.items() if x.is_sweep_override()}
    base = Job.base(folder, fixed, config_dir)
    everything = grid_jobs(base, axes)
    launch = None
    if of_launcher:
        from deeprl.config.launcher import launcher  # finding plugins is slow

        launch = launcher(of_launcher, folder, base.config_dir)

    with claimed(folder, base, list(axes), {job.folder for job in everything}):
        missing = [job for job in everything if not (job.folder / layout.SUMMARY).exists()]
        print(f"{folder}: {len(missing)} of {len(everything)} runs to train", flush=True)
        if launch is not None and missing:
            results = launch(missing)
        else:
            at_once = runs_for_gpus(missing) if jobs is None else jobs
            results = run_jobs([(job.folder.name, job) for job in missing], at_once)
        failures: dict[str, str] = {}
        for number, result in enumerate(results, start=1):
            repeated = result.error != "stopped" and result.error in failures.values()
            shown = result._replace(error="failed, as above") if repeated else result
            print(f"[{number}/{len(missing)}] {shown}", flush=True)
            if result.error is not None:
                failures[result.name] = result.error
    runs = [folder / job.folder.name for job in everything]
    print(table := _table(runs), flush=True)
    return Sweep(folder, runs, failures, table)


def main(*overrides: str, **options: Any) -> None:
    result = sweep(*overrides, **options)
    if result.failures:
        raise UserError(f"{len(result.failures)} of {len(result.runs)} runs failed.")


def _table(runs: list[Path]) -> str:
    from deeprl.reports.comparison.table import score_table  # SciPy is slow to import
    from deeprl.runs.results import find_groups

    started = [run for run in runs if (run / layout.EPISODES).exists()]
    return score_table(find_groups(started)) if started else ""
