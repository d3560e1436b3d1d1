"""Handing a sweep's jobs to one of Hydra's launchers."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from omegaconf import open_dict

from deeprl.config.catalog import folders
from deeprl.config.hydra_adapter import config_errors, load_launcher
from deeprl.config.overrides import quoted
from deeprl.errors import require_extra

_EXTRAS = {"ray": ("ray", "ray"), "submitit": ("submitit", "slurm")}
_DEFAULTS = [
    "hydra.job.name=deeprl",
    "hydra.job.chdir=false",
    "hydra.output_subdir=null",
    "hydra/job_logging=none",
    "hydra/hydra_logging=none",
]


class Launcher:
    """The launcher that `overrides` choose, such as `hydra/launcher=ray`, with its settings.

    It only carries jobs. They compose their own configs, just as a local run does.
    """

    def __init__(self, overrides: list[str], folder: Path, config_dir: str | None) -> None:
        chosen = [x.partition("=")[2] for x in overrides if x.startswith("hydra/launcher=")]
        if chosen and (extra := _EXTRAS.get(chosen[-1].partition("_")[0])):
            require_extra(*extra)
        own_files = f"hydra.sweep.dir={quoted(folder.resolve() / '.launcher')}"
        with config_errors():
            config, self._instantiate = load_launcher(
                folders(config_dir)[:-1], [*_DEFAULTS, own_files, *overrides]
            )
        if "ray" in config.hydra.launcher:
            with open_dict(init := config.hydra.launcher.ray.init):
                init.setdefault("include_dashboard", False)  # it would contact outside addresses

    def run(self, jobs: Sequence[Callable[[], Any]]) -> list[Any]:
        launcher = self._instantiate(partial(_run_job, jobs))
        # Ray's usage statistics would contact outside addresses too.
        with patch.dict(os.environ):
            os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
            returns = launcher.launch([[f"+job={number}"] for number in range(len(jobs))], 0)
        return [result.return_value for result in returns]


def _run_job(jobs: Sequence[Callable[[], Any]], config: Any) -> Any:
    return jobs[config.job]()
