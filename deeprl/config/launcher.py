"""Handing a sweep's jobs to one of Hydra's launchers."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import distributions
from pathlib import Path
from typing import Any
from unittest.mock import patch

from omegaconf import open_dict

from deeprl.config.catalog import folders
from deeprl.config.hydra_adapter import config_errors, load_launcher
from deeprl.config.overrides import quoted
from deeprl.errors import UserError, require_extra

_DEFAULTS = [
    "hydra.job.name=deeprl",
    "hydra.job.chdir=false",
    "hydra.output_subdir=null",
    "hydra/job_logging=none",
    "hydra/hydra_logging=none",
]


def launcher(overrides: list[str], folder: Path, config_dir: str | None) -> Callable[..., Any]:
    """A function from jobs to their results, by the launcher that `overrides` choose and set up.

    It only carries jobs. They compose their own configs, just as a local run does.
    """
    chosen = [x.partition("=")[2] for x in overrides if x.startswith("hydra/launcher=")]
    if chosen:
        _require_plugin(chosen[-1].partition("_")[0])
    lines = [*_DEFAULTS, f"hydra.sweep.dir={quoted(folder.resolve() / '.launcher')}", *overrides]
    with config_errors():
        config, instantiate = load_launcher(folders(config_dir)[:-1], lines)
    if "ray" in config.hydra.launcher:
        with open_dict(init := config.hydra.launcher.ray.init):
            init.setdefault("include_dashboard", False)  # it would contact outside addresses

    def launch(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
        plugin = instantiate(partial(_run_job, jobs))
        # Ray's usage statistics would contact outside addresses too.
        with patch.dict(os.environ, {"RAY_USAGE_STATS_ENABLED": "0"} | os.environ):
            returns = plugin.launch([[f"+job={number}"] for number in range(len(jobs))], 0)
        return [result.return_value for result in returns]

    return launch


def _require_plugin(name: str) -> None:
    if name == "submitit":
        require_extra("submitit", "slurm")
    elif name == "ray":
        require_extra("ray", "ray")
        if not any(distributions(name="hydra-ray-launcher")):
            raise UserError("This needs a launcher. Run: pip install --no-deps hydra-ray-launcher")


def _run_job(jobs: Sequence[Callable[[], Any]], config: Any) -> Any:
    if (ray := sys.modules.get("ray")) and ray.is_initialized() and _is_task_without_gpu(ray):
        os.environ["CUDA_VISIBLE_DEVICES"] = ""  # Ray lets it see those of other tasks
    return jobs[config.job]()


def _is_task_without_gpu(ray: Any) -> bool:
    return ray.get_runtime_context().get_task_id() is not None and not ray.get_gpu_ids()
