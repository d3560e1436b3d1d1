"""Finding runs, and reading what they scored."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from deeprl.config.settings import flatten
from deeprl.errors import UserError
from deeprl.runs.files import read_config, reading
from deeprl.runs.records import INFO_PREFIX, read_episodes

RETURN = "return"
_UNSTATED_DEFAULTS: dict[str, Any] = {"env.masks": "auto", "env.wrappers": []}  # in format 1
_MDP_COPIES = {"env.kwargs.path": "mdp.yaml", "eval.env.kwargs.path": "eval_mdp.yaml"}


@dataclass
class Result:
    path: Path
    config: dict[str, Any]
    """Flat, with keys such as `algo.lr`."""
    summary: dict[str, float] | None
    """The steps, the seconds, and each final figure under the name of its column of episodes."""

    @property
    def finished(self) -> bool:
        return self.summary is not None and self.summary["steps"] >= self.config["steps"]

    @property
    def env(self) -> str:
        return str(self.config["env.id"])

    @cached_property
    def episodes(self) -> dict[str, np.ndarray]:
        return read_episodes(self.path / "episodes.csv", finished=self.summary is not None)


def find_results(paths: Iterable[str | os.PathLike[str]]) -> list[Result]:
    """Each run counts once, by however many links it is reached."""
    folders: dict[Path, Path] = {}
    for path in (Path(given).expanduser() for given in paths):
        if not (found := list(_run_folders(path))):
            raise UserError(f"{path} is not a run, nor a folder of runs.")
        folders |= {folder.resolve(): folder for folder in found}
    results = list(map(_read, folders.values()))
    _name_mdp_files(results)
    return results


def _run_folders(path: Path) -> Iterator[Path]:
    # A link back up would bring in the folder's neighbours.
    visited = set(Path(os.path.realpath(path)).parents)
    for name, below, files in os.walk(path, followlinks=True):
        folder = Path(name)
        is_new = (real := folder.resolve()) not in visited
        visited.add(real)
        is_run = "config.yaml" in files and "episodes.csv" in files
        below[:] = sorted(x for x in below if is_new and not is_run and not x.startswith("."))
        if is_run and is_new:
            yield folder


def _read(folder: Path) -> Result:
    config, summary = flatten(read_config(folder / "config.yaml")), None
    with reading(folder / "config.yaml"):
        config |= {key: str(config[key]) for key in ("algo.name", "env.id")}
        config["steps"] = float(config["steps"])
    config = _UNSTATED_DEFAULTS | config
    if (path := folder / "summary.json").exists():
        with reading(path):
            stored = json.loads(path.read_bytes())
            summary = {key: float(stored[key]) for key in ("steps", "train_seconds")}
            summary[RETURN] = float(stored["eval_return_mean"])
            info = stored.get("eval_info", {}).items()
            summary |= {INFO_PREFIX + key: float(mean) for key, mean in info if mean is not None}
    return Result(folder, config, summary)


def _name_mdp_files(results: list[Result]) -> None:
    """Each run reads its own copy of an MDP file, so the contents say which are the same."""
    names: dict[str, str] = {}
    for run in results:
        for key, copy in _MDP_COPIES.items():
            if key in run.config and (run.path / copy).exists():
                with reading(run.path / copy):
                    digest = sha256((run.path / copy).read_bytes()).hexdigest()
                source = run.config.get("env.path") if key.startswith("env.") else None
                run.config[key] = names.setdefault(
                    digest, f"{Path(source or '').name}#{digest[:8]}"
                )
