"""Checking that the runs in a sweep's folder are those that its command asks for."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import msgspec

from deeprl.config.compose import compose
from deeprl.config.overrides import parse, take
from deeprl.config.settings import BOOKKEEPING, Settings, flatten, is_harmless
from deeprl.envs import MDP_FILE_ID
from deeprl.errors import UserError
from deeprl.runs import layout
from deeprl.runs.files import reading
from deeprl.runs.folder import RunFolder
from deeprl.runs.trust import foreign_packages


def refuse_changes(folder: Path, config_dir: str | None, needed: Collection[Path] | None) -> None:
    """The command is the same, but a config file or an MDP file may have been edited.

    `needed` has the runs that the command still asks for, unless it asks for all. Another may have
    lost its files, but if it still has them they must not have changed.
    """
    composed: dict[str, Settings] = {}
    for run in sorted(path.parent for path in folder.glob(f"*/{layout.CONFIG}")):
        stored = RunFolder(run).read_settings()
        # One run stands for all that read the same files, as composing tries the environment out.
        of_env = [line for line in stored.overrides if re.match(r"\+*(eval\.)?env", line)]
        if (kind := repr([stored.files, stored.steps, stored.recipe, of_env])) in composed:
            _refuse_other_mdp(run, stored, composed[kind])
            continue
        try:
            composed[kind] = compose_job(stored.overrides, config_dir)
        except UserError:
            if needed is None or run in needed:
                raise
        else:
            _refuse_other_settings(run, stored, composed[kind])


def resume_arguments(run: Path, overrides: list[str], config_dir: str | None) -> dict[str, Any]:
    """The arguments of `train` that finish a stored run, if it is the one that is asked for."""
    wanted = compose_job(overrides, config_dir)
    _refuse_other_settings(run, RunFolder(run).read_settings(), wanted)
    # An `auto` keeps the stored choice, on which exact results depend.
    flat = flatten(msgspec.to_builtins(wanted))
    harmless = {key: value for key, value in flat.items() if is_harmless(key) and value != "auto"}
    # The stored run names only what the user's own command names now.
    return harmless | {"resume": run, "trust": foreign_packages(wanted), "log.quiet": True}


def compose_job(lines: list[str], config_dir: str | None) -> Settings:
    overrides = parse(lines)
    take(overrides, "trust")
    return compose(overrides, config_dir)


def _refuse_other_settings(run: Path, stored: Settings, wanted: Settings) -> None:
    _refuse_other_mdp(run, stored, wanted)  # first, since gamma may come from it
    now, then = _comparable(wanted), _comparable(stored)
    for key in sorted(now | then):
        if now.get(key) not in (then.get(key), "auto"):
            raise UserError(
                f"The settings changed: {run} has {key}={then.get(key)}, "
                f"not {now.get(key)}. Choose another run_dir."
            )


def _refuse_other_mdp(run: Path, stored: Settings, wanted: Settings) -> None:
    copies = _mdp_files(stored)
    for key, source in _mdp_files(wanted).items():
        with reading(copy := copies.get(key, source)):
            if source.read_bytes() != copy.read_bytes():
                raise UserError(
                    f"The MDP changed: {source} was edited after {run} began. "
                    f"Choose another run_dir, or restore the file from {copy}."
                )


def _mdp_files(settings: Settings) -> dict[str, Path]:
    """By the key that names each."""
    envs = {"env.kwargs.path": settings.env, "eval.env.kwargs.path": settings.for_evaluation().env}
    return {
        key: Path(env.shaping["kwargs"]["path"]).expanduser()
        for key, env in envs.items()
        if env.id == MDP_FILE_ID
    }


def _comparable(settings: Settings) -> dict[str, Any]:
    skipped = BOOKKEEPING | _mdp_files(settings).keys()  # the contents of those are compared
    flat = flatten(msgspec.to_builtins(settings))
    return {key: x for key, x in flat.items() if key not in skipped and not is_harmless(key)}
