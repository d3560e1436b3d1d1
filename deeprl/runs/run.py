"""A run while it trains, and once it has finished."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from deeprl.agents import Agent
from deeprl.agents.trained import TrainedAgent
from deeprl.config.settings import Settings
from deeprl.envs import Envs
from deeprl.runs import layout
from deeprl.runs.agent_file import load
from deeprl.runs.episode_log import read_episodes
from deeprl.runs.folder import RunFolder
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


class Curve(NamedTuple):
    step: np.ndarray
    value: np.ndarray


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
        from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

        log = EventAccumulator(str(self.path), {"scalars": 0}, purge_orphaned_data=False).Reload()
        points = {tag: log.Scalars(tag) for tag in log.Tags()["scalars"]}
        return {
            tag: Curve(np.array([x.step for x in events]), np.array([x.value for x in events]))
            for tag, events in points.items()
        }

    @cached_property
    def episodes(self) -> dict[str, np.ndarray]:
        """The step, seconds, return, length and each `info/KEY` of the training episodes."""
        return read_episodes(self.path / layout.EPISODES)

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r}, eval_return_mean={self.summary['eval_return_mean']:g})"


@dataclass
class Progress:
    """The state of a run, which each callback receives whenever the run logs or evaluates."""

    step: int
    """The number of environment steps so far."""
    seconds: float
    """The training time so far, without evaluations and callbacks."""
    scalars: dict[str, float]
    """What was just logged, by its name in TensorBoard: "episode/return", "eval/return", ...

    If a callback adds a number here, that is logged too.
    """
    final: bool
    """Whether training is over, so that an evaluation is the final one."""
    _copy_agent: Callable[[], TrainedAgent] = field(repr=False)
    stopped: bool = False

    @cached_property
    def agent(self) -> TrainedAgent:
        """A copy of the agent, taken when first asked for. Using it cannot alter training."""
        return self._copy_agent()

    def stop(self) -> None:
        """End the run here, with its final evaluation. It can be resumed."""
        self.stopped = True


Callback = Callable[[Progress], object]
