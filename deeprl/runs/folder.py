"""The run folder: where each file lies, and who may write there."""

import json
import os
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import yaml
from msgspec.structs import replace

from deeprl.config.settings import EnvSettings, Settings, parse_settings
from deeprl.envs import MDP_FILE_ID
from deeprl.errors import UserError
from deeprl.runs import layout
from deeprl.runs.files import (
    FORMAT_VERSION,
    check_config_text,
    read_config,
    reading,
    write_atomically,
)


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.config = self.path / layout.CONFIG
        self.summary = self.path / layout.SUMMARY
        self.episodes = self.path / layout.EPISODES
        self.final_agent = self.path / layout.FINAL_AGENT
        self.best_agent = self.path / layout.BEST_AGENT
        self.checkpoint = self.path / layout.CHECKPOINT
        self._mdp, self._held_out_mdp = self.path / layout.MDP, self.path / layout.HELD_OUT_MDP

    @classmethod
    def create(cls, settings: Settings) -> "RunFolder":
        """Make the folder that `settings` name, or one with a new, readable name under runs/."""
        try:
            if settings.run_dir is None:
                return cls(_new_folder(settings))
            folder = cls(settings.run_dir)
            folder.path.mkdir(parents=True, exist_ok=True)
            return folder
        except OSError as error:
            raise UserError(
                f"The run folder {error.filename} cannot be made: {error.strerror}. "
                "Choose another run_dir."
            ) from None

    def check_unused(self) -> None:
        leftovers = {layout.LOCK, f"{self.config.name}.partial"}
        with reading(self.path):
            used = self.path.is_dir() and any(x.name not in leftovers for x in self.path.iterdir())
        if used:
            or_resume = f", or continue that run with resume={self.path}"
            raise UserError(
                f"{self.path} is not empty, and is never overwritten. Choose another run_dir"
                + (or_resume if self.config.exists() else ".")
            )

    def size_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.path.rglob("*") if path.is_file())

    def adopt(self, settings: Settings) -> Settings:
        """The settings of a new run in this folder, which takes a copy of any MDP file."""
        if settings.env.id == MDP_FILE_ID:
            _copy_mdp(settings.env, self._mdp)
        return self.adopt_held_out(settings)

    def adopt_held_out(self, settings: Settings) -> Settings:
        if _has_held_out_mdp(settings):
            _copy_mdp(settings.for_evaluation().env, self._held_out_mdp)
        return self._located(settings)

    def write_settings(self, settings: Settings) -> str:
        """Write the config, and return its text."""
        write_atomically(self.config, (text := _as_yaml(settings)).encode())
        return text

    def read_settings(self) -> Settings:
        with reading(self.config):
            if not self.config.is_file():
                raise UserError(f"{self.path} is not a run folder: it has no {self.config.name}.")
            config = read_config(self.config)
            try:
                return self._located(parse_settings(config))
            except UserError as error:
                raise ValueError(error) from None

    def write_summary(self, summary: dict[str, Any]) -> None:
        text = json.dumps({"format_version": FORMAT_VERSION} | summary, indent=2)
        write_atomically(self.summary, f"{text}\n".encode())

    def read_summary(self) -> dict[str, Any]:
        with reading(self.summary):
            return dict(json.loads(self.summary.read_bytes()))

    def _located(self, settings: Settings) -> Settings:
        """A folder may have been moved since its config was written."""
        env, held_out = settings.env, settings.eval.env
        if env.id == MDP_FILE_ID:
            env = replace(env, kwargs=env.kwargs | {"path": str(self._mdp)})
        if _has_held_out_mdp(settings):
            kwargs = held_out.kwargs | {"path": str(self._held_out_mdp)}
            held_out = replace(held_out, kwargs=kwargs)
        evaluation = replace(settings.eval, env=held_out)
        return replace(settings, run_dir=str(self.path), env=env, eval=evaluation)


def _new_folder(settings: Settings) -> Path:
    name = f"{settings.algo['name']}-{settings.env.id.rpartition(':')[2]}".replace("/", "-")
    name += f"-seed{settings.seed}-{datetime.now():%Y%m%d-%H%M%S}"
    Path(layout.RUNS).mkdir(exist_ok=True)
    path, attempts = Path(layout.RUNS, name), count(2)
    while True:
        with suppress(FileExistsError):
            path.mkdir()
            return path
        path = path.with_name(f"{name}-{next(attempts)}")


def _has_held_out_mdp(settings: Settings) -> bool:
    return settings.for_evaluation().env.id == MDP_FILE_ID and "path" in settings.eval.env.kwargs


def _copy_mdp(env: EnvSettings, copy: Path) -> None:
    write_atomically(copy, Path(env.shaping["kwargs"]["path"]).expanduser().read_bytes())


def _as_yaml(settings: Settings) -> str:
    config = {"format_version": FORMAT_VERSION} | msgspec.to_builtins(settings)
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True)


def check_storable_settings(settings: Settings) -> None:
    try:
        check_config_text(_as_yaml(settings).encode())
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"The run's config could not be read back: {error}. "
            "Keep large data in a file, and pass its path."
        ) from None
