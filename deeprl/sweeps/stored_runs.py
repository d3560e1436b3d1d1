"""Taking up the runs that an earlier pass of the same sweep left."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from deeprl.config.compose import compose
from deeprl.config.overrides import parse, take
from deeprl.config.settings import Settings, flatten
from deeprl.envs import MDP_FILE_ID
from deeprl.errors import UserError
from deeprl.runs.files import reading
from deeprl.runs.folder import RunFolder
from deeprl.runs.trust import foreign_packages
from deeprl.sweeps.folder import FREE_SECTIONS, section_of

if TYPE_CHECKING:
    from deeprl.sweeps.jobs import Job

_UNCOMPARED = {*FREE_SECTIONS, "run_dir", "files", "overrides", "env.kwargs.numbered_by_name"}


def refuse_changes(folder: Path, config_dir: str | None, needed: Collection[Path] | None) -> None:
    """The command is the same, but a config file or an MDP file may have been edited.

    `needed` has the runs that the command still asks for, unless it asks for all. Another may have
    lost its files, but if it still has them they must not have changed.
    """
    checked: dict[str, Settings] = {}
    for run in sorted(path.parent for path in folder.glob("*/config.yaml")):
        stored = RunFolder(run).read_settings()
        # One run speaks for all that read the same files, since composing takes a while.
        of_env = [line for line in stored.overrides if re.match(r"\+*(eval\.)?env", line)]
        kind = repr([stored.files, stored.steps, of_env])
        if kind not in checked:
            try:
                checked[kind] = _composed(stored.overrides, config_dir)
            except UserError:
                if needed is None or run in needed:
                    raise
                continue
            _refuse_other_mdp(run, stored, checked[kind])  # first, since gamma may come from it
            _refuse_other_settings(run, stored, checked[kind])
        else:
            _refuse_other_mdp(run, stored, checked[kind])


def resume_arguments(job: "Job") -> dict[str, Any]:
    """For `deeprl.train`, once it is sure that the stored run is the one that the job asks for."""
    wanted, stored = _composed(job.overrides, job.config_dir), RunFolder(job.folder).read_settings()
    _refuse_other_mdp(job.folder, stored, wanted)
    _refuse_other_settings(job.folder, stored, wanted)
    # An `auto` keeps the stored choice, on which exact results depend.
    free = {
        key: value
        for key, value in flatten(msgspec.to_builtins(wanted)).items()
        if section_of(key) in FREE_SECTIONS and value != "auto"
    }
    # The stored run names only what the user's own command names now.
    return free | {"resume": job.folder, "trust": foreign_packages(wanted), "log.quiet": True}


def _composed(lines: list[str], config_dir: str | None) -> Settings:
    overrides = parse(lines)
    take(overrides, "trust")
    return compose(overrides, config_dir)


def _refuse_other_settings(run: Path, stored: Settings, wanted: Settings) -> None:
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
    own_copies = _mdp_files(settings)  # their contents are compared instead
    return {
        key: value
        for key, value in flatten(msgspec.to_builtins(settings)).items()
        if section_of(key) not in _UNCOMPARED and key not in {*own_copies, *_UNCOMPARED}
    }
