"""The run folder: where each file lies, and who may write there."""

import json
import os
from contextlib import suppress
from copy import deepcopy
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from deeprl.config.plain import from_plain
from deeprl.config.settings import Settings, checked
from deeprl.envs import MDP_FILE_ID
from deeprl.errors import UserError
from deeprl.runs import layout
from deeprl.runs.files import (
    read_config,
    reading,
    write_atomically,
    writing,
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
        """The settings of a run in this folder, which takes a copy of each MDP file."""
        for name, kwargs in _mdp_arguments(settings).items():
            source = Path(from_plain(kwargs["path"])).expanduser()
            write_atomically(self.path / name, source.read_bytes())
        return self._located(settings)

    def read_settings(self) -> Settings:
        with reading(self.config):
            if not self.config.is_file():
                raise UserError(f"{self.path} is not a run folder: it has no {self.config.name}.")
            config = read_config(self.config)
            try:
                return self._located(checked(config, Settings))
            except UserError as error:
                raise ValueError(error) from None

    def read_summary(self) -> dict[str, Any]:
        with reading(self.summary):
            return dict(json.loads(self.summary.read_bytes()))

    def _located(self, settings: Settings) -> Settings:
        """A folder may have been moved since its config was written."""
        settings = replace(deepcopy(settings), run_dir=str(self.path))
        for name, kwargs in _mdp_arguments(settings).items():
            kwargs["path"] = str(self.path / name)
        return settings


def new_folder(settings: Settings) -> Path:
    """Make a folder with a new, readable name under runs/."""
    name = f"{settings.algo['name']}-{settings.env.id.rpartition(':')[2]}".replace("/", "-")
    name += f"-seed{settings.seed}-{datetime.now():%Y%m%d-%H%M%S}"
    path, attempts = Path(layout.RUNS, name), count(2)
    with writing(path.parent, " Choose another run_dir."):
        path.parent.mkdir(exist_ok=True)
        while True:
            with suppress(FileExistsError):
                path.mkdir()
                return path
            path = path.with_name(f"{name}-{next(attempts)}")


def _mdp_arguments(settings: Settings) -> dict[str, dict[str, Any]]:
    """The kwargs that name an MDP file, by the name of the run's copy of that file."""
    found = {layout.MDP: settings.env.kwargs} if settings.env.id == MDP_FILE_ID else {}
    if settings.for_evaluation().env.id == MDP_FILE_ID and "path" in settings.eval.env.kwargs:
        found[layout.HELD_OUT_MDP] = settings.eval.env.kwargs
    return found
