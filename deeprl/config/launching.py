"""Handing a sweep's jobs to one of Hydra's launchers."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.types import HydraContext, RunMode
from omegaconf import open_dict

from deeprl.config.catalog import folders
from deeprl.config.explaining import explained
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
        setup_globals()
        search_path = create_config_search_path(None)
        for own in folders(config_dir)[:-1]:
            search_path.prepend("user", f"file://{own}")
        self._loader = ConfigLoaderImpl(search_path)
        lines = [
            *_DEFAULTS,
            f"hydra.sweep.dir={quoted(folder.resolve() / '.launcher')}",
            *overrides,
        ]
        with explained():
            self._config = self._loader.load_configuration(None, lines, RunMode.MULTIRUN)
        if "ray" in self._config.hydra.launcher:
            # Both would contact outside addresses.
            os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
            with open_dict(init := self._config.hydra.launcher.ray.init):
                init.setdefault("include_dashboard", False)

    def run(self, jobs: Sequence[Callable[[], Any]]) -> list[Any]:
        context = HydraContext(self._loader, Callbacks(self._config))
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=context, task_function=partial(_run_job, jobs), config=self._config
        )
        returns = launcher.launch([[f"+job={number}"] for number in range(len(jobs))], 0)
        return [result.return_value for result in returns]


def _run_job(jobs: Sequence[Callable[[], Any]], config: Any) -> Any:
    return jobs[config.job]()
