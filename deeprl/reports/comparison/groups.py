"""Grouping the runs that differ in their seed alone."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from deeprl.config.settings import BOOKKEEPING, is_harmless

# Runs that differ in these are repeats of one experiment. Groups are split by env.id beforehand.
_UNCOMPARED = BOOKKEEPING | {"seed", "eval.every", "eval.episodes"}
_UNCOMPARED |= {f"env.{key}" for key in ("id", "name", "path", "workers", "single_copy")}
_KWARGS, _HELD_OUT = ("env.kwargs.", "eval.env.kwargs."), "eval.env."


@dataclass
class Result:
    """What one run was set to do, and what it scored."""

    path: Path
    config: dict[str, Any]
    """Flat, with keys such as `algo.lr`."""
    summary: dict[str, float] | None
    """The steps, the seconds, and each final figure under the name of its column of episodes."""
    episodes: Callable[[], dict[str, np.ndarray]]
    """Reads them when first called, since a table needs none."""

    @property
    def finished(self) -> bool:
        return self.summary is not None and self.summary["steps"] >= self.config["steps"]


@dataclass
class Group:
    env: str
    label: str
    runs: list[Result]

    @property
    def finished(self) -> list[Result]:
        return [run for run in self.runs if run.finished]

    def figures(self, name: str) -> list[float]:
        return [run.summary[name] for run in self.finished if run.summary and name in run.summary]


def group_by_settings(runs: list[Result]) -> list[Group]:
    envs = sorted({run.config["env.id"] for run in runs})
    by_env = {env: [run for run in runs if run.config["env.id"] == env] for env in envs}
    return [group for env in envs for group in _group_one_env(env, by_env[env])]


def _group_one_env(env: str, runs: list[Result]) -> list[Group]:
    _mark_copies_of_the_seed(runs)
    keys = sorted({key for run in runs for key in run.config if not is_harmless(key)} - _UNCOMPARED)
    alike = defaultdict(list)
    for run in runs:
        alike[repr([run.config.get(key) for key in keys])].append(run)
    typed = {key for run in runs for key in _typed_overrides(run)}
    configs = [members[0].config for members in alike.values()]
    groups = [Group(env, _label(x[0].config, configs, keys, typed), x) for x in alike.values()]
    return sorted(groups, key=lambda group: _natural_order(group.label))


def _typed_overrides(run: Result) -> dict[str, str]:
    lines = (line.partition("=") for line in run.config.get("overrides", ()))
    return {key.lstrip("+~"): value for key, _, value in lines}


def _mark_copies_of_the_seed(runs: list[Result]) -> None:
    """A setting that is given as `${seed}`, as a bandit's problem is, sets no run apart.

    A stored config has only the number. If nobody typed it, it came from the environment's config
    file, and it follows the seed if it does so in all the runs that took it from there.
    """
    from_file = defaultdict(list)
    for run in runs:
        typed = _typed_overrides(run)
        is_traceable = run.config.keys() >= {"env.name", "overrides"}
        for key, value in run.config.items():
            given = [typed[x] for x in typed if "." in x and f"{key}.".startswith(f"{x}.")]
            if given and "${seed}" in given[-1] and value == run.config.get("seed"):
                run.config[key] = "seed"
            elif is_traceable and not given and key.startswith(_KWARGS):
                from_file[run.config["env.name"], key].append(run.config)
    for (_, key), configs in from_file.items():
        seeds = [config.get("seed") for config in configs]
        if len(set(map(repr, seeds))) > 1 and [config[key] for config in configs] == seeds:
            for config in configs:
                config[key] = "seed"


def _label(
    own: dict[str, Any], configs: list[dict[str, Any]], keys: list[str], typed: set[str]
) -> str:
    """The algorithm, and what tells this group from its others: by choice, what the user typed."""
    siblings = [config for config in configs if config["algo.name"] == own["algo.name"]]
    # Scores from different problems must not look comparable, whichever algorithms made them.
    shown = [key for key in keys if key.startswith(_KWARGS) and _count_distinct(configs, [key]) > 1]
    shown += [key for key in keys if key.startswith(_HELD_OUT) and key not in shown]
    differing = [key for key in keys if key not in shown and _count_distinct(siblings, [key]) > 1]
    parts = {f"{key.replace('/', '.')}._target_" for key in typed if "/" in key}
    differing.sort(key=lambda key: (key not in typed | parts, not key.endswith("_target_")))
    for key in differing:
        tells_more = _count_distinct(siblings, [*shown, key]) > _count_distinct(siblings, shown)
        if tells_more or key in typed | parts:
            shown.append(key)
    shown = [x for x in shown if x in own and (x != "eval.env.id" or own[x] is not None)]
    return " ".join([own["algo.name"], *(_setting_text(key, own[key]) for key in shown)])


def _count_distinct(configs: list[dict[str, Any]], keys: list[str]) -> int:
    return len({repr([config.get(key) for key in keys]) for config in configs})


def _setting_text(key: str, value: Any) -> str:
    if key.endswith("._target_"):
        key, value = key.removesuffix("._target_"), str(value).rpartition(".")[2]
    return f"{key.removeprefix('algo.')}={f'{value:g}' if isinstance(value, float) else value}"


def _natural_order(label: str) -> list[Any]:
    """Sorts lr=2 before lr=10."""
    pieces = re.split(r"(\d+(?:\.\d+)?(?:e[-+]?\d+)?)", label)
    return [float(piece) if i % 2 else piece for i, piece in enumerate(pieces)]
