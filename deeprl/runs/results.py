"""Finding runs, and reading what they scored."""

import json
import os
from collections.abc import Iterable, Iterator
from functools import cache, partial
from hashlib import sha256
from pathlib import Path

from deeprl.config.settings import flatten
from deeprl.errors import UserError
from deeprl.reports.comparison.groups import Group, Result, group_by_settings
from deeprl.reports.scores import INFO_PREFIX, RETURN
from deeprl.runs import layout
from deeprl.runs.episode_log import read_episodes
from deeprl.runs.files import read_config, reading

# Older runs lack these keys.
_UNSTATED_DEFAULTS = {
    "env.masks": "auto",
    "env.wrappers": [],
    "env.fire_to_serve": False,
    "algo.loss.cautious": False,
    "algo.learner.averaged_share": 0.0,
    "algo.learner.stretch_beyond": 0.0,
}
_MDP_COPIES = {"env.kwargs.path": layout.MDP, "eval.env.kwargs.path": layout.HELD_OUT_MDP}


def find_groups(paths: Iterable[str | os.PathLike[str]]) -> list[Group]:
    """The runs in or below `paths`. A run counts once, however many links lead to it."""
    folders: dict[Path, Path] = {}
    for path in (Path(given).expanduser() for given in paths):
        if not (found := list(_run_folders(path))):
            raise UserError(f"{path} is not a run, nor a folder of runs.")
        folders |= {folder.resolve(): folder for folder in found}
    results = list(map(_read, folders.values()))
    _name_mdp_files(results)
    return group_by_settings(results)


def _run_folders(path: Path) -> Iterator[Path]:
    # A link back up would bring in the folder's neighbours.
    visited = set(Path(os.path.realpath(path)).parents)
    for name, below, files in os.walk(path, followlinks=True):
        folder = Path(name)
        is_new = (real := folder.resolve()) not in visited
        visited.add(real)
        is_run = layout.CONFIG in files and layout.EPISODES in files
        below[:] = sorted(x for x in below if is_new and not is_run and not x.startswith("."))
        if is_run and is_new:
            yield folder


def _read(folder: Path) -> Result:
    config, summary = flatten(read_config(folder / layout.CONFIG)), None
    with reading(folder / layout.CONFIG):
        config |= {key: str(config[key]) for key in ("algo.name", "env.id")}
        config["steps"] = float(config["steps"])
    config = _UNSTATED_DEFAULTS | config
    if (path := folder / layout.SUMMARY).exists():
        with reading(path):
            stored = json.loads(path.read_bytes())
            summary = {key: float(stored[key]) for key in ("steps", "train_seconds")}
            summary[RETURN] = float(stored["eval_return_mean"])
            info = stored.get("eval_info", {}).items()
            summary |= {INFO_PREFIX + key: float(mean) for key, mean in info if mean is not None}
    episodes = partial(read_episodes, folder / layout.EPISODES, finished=summary is not None)
    return Result(folder, config, summary, cache(episodes))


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
