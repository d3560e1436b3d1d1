"""Finding runs, and grouping those that differ in their seed alone."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deeprl.errors import UserError
from deeprl.runs.files import read_config, reading
from deeprl.settings import flatten

# These say where a run lies and how it was watched, not what it learnt.
_INCIDENTAL = re.compile(
    r"(seed|run_dir|files|overrides|format_version|threads|graphs|env\.(name|path|workers)"
    r"|eval\.(every|episodes)|log\..*|checkpoint\..*)$"
)


@dataclass
class Result:
    path: Path
    config: dict[str, Any]
    """Flat, with keys such as `algo.lr`."""
    summary: dict[str, Any] | None

    @property
    def finished(self) -> bool:
        return self.summary is not None and self.summary["steps"] >= self.config["steps"]

    @property
    def env(self) -> str:
        return str(self.config["env.id"])


@dataclass
class Group:
    env: str
    label: str
    runs: list[Result]

    @property
    def finished(self) -> list[Result]:
        return [run for run in self.runs if run.finished]

    def figures(self, name: str) -> list[float]:
        return [run.summary[name] for run in self.finished if run.summary]


def find_groups(paths: Iterable[str | os.PathLike[str]]) -> list[Group]:
    folders: dict[Path, Path] = {}
    for path in (Path(given).expanduser() for given in paths):
        if not (found := list(_run_folders(path))):
            raise UserError(f"{path} is not a run, nor a folder of runs.")
        folders |= {folder.resolve(): folder for folder in found}
    by_env = defaultdict(list)
    for run in map(_read, folders.values()):
        by_env[run.env].append(run)
    return [group for env in sorted(by_env) for group in _grouped(env, by_env[env])]


def _run_folders(path: Path) -> Iterator[Path]:
    for folder, below, files in os.walk(path):
        is_run = "config.yaml" in files and "episodes.csv" in files
        below[:] = [] if is_run else sorted(name for name in below if not name.startswith("."))
        if is_run:
            yield Path(folder)


def _read(folder: Path) -> Result:
    config, summary = flatten(read_config(folder / "config.yaml")), None
    with reading(folder / "config.yaml"):
        config |= {key: str(config[key]) for key in ("algo.name", "env.id")}
        config["steps"] = float(config["steps"])
    if (path := folder / "summary.json").exists():
        with reading(path):
            stored = json.loads(path.read_bytes())
            summary = {x: float(stored[x]) for x in ("steps", "train_seconds", "eval_return_mean")}
    return Result(folder, config, summary)


def _grouped(env: str, runs: list[Result]) -> list[Group]:
    # A value that merely repeats the seed, as a bandit's problem does, sets no run apart.
    keys = sorted({key for run in runs for key in run.config} - {"env.id"})
    seeds = [run.config.get("seed") for run in runs]
    keys = [
        key
        for key in keys
        if not _INCIDENTAL.match(key)
        and not (key.startswith("env.kwargs") and [run.config.get(key) for run in runs] == seeds)
    ]
    alike = defaultdict(list)
    for run in runs:
        alike[repr([run.config.get(key) for key in keys])].append(run)
    typed = {
        line.partition("=")[0].lstrip("+~")
        for run in runs
        for line in run.config.get("overrides", ())
    }
    configs = [members[0].config for members in alike.values()]
    groups = [Group(env, _label(x[0].config, configs, keys, typed), x) for x in alike.values()]
    return sorted(groups, key=lambda group: _natural(group.label))


def _label(
    own: dict[str, Any], configs: list[dict[str, Any]], keys: list[str], typed: set[str]
) -> str:
    """The algorithm, and what tells this group from its others: by choice, what the user typed."""
    siblings = [config for config in configs if config["algo.name"] == own["algo.name"]]
    differing = [key for key in keys if len({repr(config.get(key)) for config in siblings}) > 1]
    parts = {f"{key.replace('/', '.')}._target_" for key in typed if "/" in key}
    differing.sort(key=lambda key: (key not in typed | parts, not key.endswith("_target_")))
    shown: list[str] = []
    for key in differing:
        if key in typed | parts or _variety(siblings, [*shown, key]) > _variety(siblings, shown):
            shown.append(key)
    return " ".join([own["algo.name"], *(_word(key, own[key]) for key in shown if key in own)])


def _variety(configs: list[dict[str, Any]], keys: list[str]) -> int:
    return len({repr([config.get(key) for key in keys]) for config in configs})


def _word(key: str, value: Any) -> str:
    if key.endswith("._target_"):
        key, value = key.removesuffix("._target_"), str(value).rpartition(".")[2]
    return f"{key.removeprefix('algo.')}={f'{value:g}' if isinstance(value, float) else value}"


def _natural(label: str) -> list[Any]:
    """Sorts lr=2 before lr=10."""
    pieces = re.split(r"(\d+(?:\.\d+)?(?:e[-+]?\d+)?)", label)
    return [float(piece) if i % 2 else piece for i, piece in enumerate(pieces)]
