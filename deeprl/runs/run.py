"""A run while it trains, and once it has finished."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from deeprl.agents import Agent
from deeprl.agents.trained import TrainedAgent
from deeprl.config.settings import Settings
from deeprl.envs import Envs
from deeprl.runs import layout
from deeprl.runs.folder import RunFolder
from deeprl.runs.history import Curve, read_episodes, read_history
from deeprl.runs.loader import load
from deeprl.runs.trust import foreign_packages


class Stopwatch:
    """Measures training time."""

    def __init__(self) -> None:
        self._origin = perf_counter()

    def seconds(self) -> float:
        return perf_counter() - self._origin

    def add(self, seconds: float) -> None:
        self._origin -= seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        start = perf_counter()
        try:
            yield
        finally:
            self._origin += perf_counter() - start


@dataclass(frozen=True)
class ActiveRun:
    """What training, monitoring and inspection all work on."""

    settings: Settings
    folder: RunFolder
    envs: Envs
    agent: Agent
    clock: Stopwatch


@dataclass
class Run:
    """A finished run. Any function that takes a run's folder takes this too."""

    path: Path
    """The run's folder."""
    settings: Settings
    """All of the run's settings, as in its config.yaml."""
    summary: dict[str, Any]
    """The contents of summary.json. The final score is under "eval_return_mean"."""

    @cached_property
    def agent(self) -> TrainedAgent:
        """The final agent, ready to act."""
        return load(self.path, trust=foreign_packages(self.settings))

    @cached_property
    def history(self) -> dict[str, Curve]:
        """Each scalar in TensorBoard, such as "episode/return", as arrays of steps and values."""
        return read_history(self.path)

    @cached_property
    def episodes(self) -> dict[str, np.ndarray]:
        """The step, seconds, return, length and each `info/KEY` of the training episodes."""
        return read_episodes(self.path / layout.EPISODES)

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r}, eval_return_mean={self.summary['eval_return_mean']:g})"
