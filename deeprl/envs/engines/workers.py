"""Gymnasium environments in other processes, which step while the agent learns."""

import atexit
import pickle
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import cloudpickle
import gymnasium as gym
import numpy as np

from deeprl.envs.blueprint import Blueprint
from deeprl.envs.engines.base import Envs, RawStep, View
from deeprl.envs.engines.copies import Copies
from deeprl.errors import UserError
from deeprl.processes.remote import ProcessDiedError, Remote
from deeprl.trees import Tree, tree_map
from deeprl.types import Task

_copies: Copies
"""In a worker process, its share of the environments."""


class WorkerEnvs(Envs):
    """`num_envs` environments shared out among `workers` processes.

    One worker gives the very steps that `SerialEnvs` would. The journals stay in this process, so
    nothing is lost with a worker.
    """

    def __init__(self, blueprint: Blueprint, num_envs: int, seed: int, workers: int) -> None:
        self._blueprint, self.single_copy = blueprint, blueprint.single_copy
        shares = np.array_split(np.arange(num_envs), min(workers, num_envs))
        self._shares = [range(int(share[0]), int(share[-1]) + 1) for share in shares]
        self._remotes: list[Remote] = []
        super().__init__(list(map(len, shares)), seed, skip_first_seed=True)

    @cached_property
    def example(self) -> gym.Env | None:  # type: ignore[override]
        return None if self.single_copy else self._blueprint.make()

    def send(self, actions: np.ndarray) -> None:
        super().send(actions)
        for remote, share in zip(self._remotes, self._shares, strict=True):
            due = [slot - share.start for slot in share if self._takes_new_seed(slot)]
            own = actions[share.start : share.stop]
            remote.ask(_call_copies, Copies.step, own, due.__contains__, self.steps)

    def _open(self) -> None:
        packed = cloudpickle.dumps(self._blueprint)  # it takes lambdas and a notebook's classes
        for share in self._shares:
            self._remotes.append(Remote(__name__, OMP_NUM_THREADS="1"))
            self._remotes[-1].ask(_open_copies, packed, len(share), self.steps)
        task, self._time_limit = self._answers()[0]
        self.task = replace(task, num_envs=self._shares[-1].stop)

    def _close(self) -> None:
        while self._remotes:
            self._remotes.pop().close()
        if (example := vars(self).pop("example", None)) is not None:
            example.close()

    def _simulate(self) -> RawStep:
        parts: list[RawStep] = self._answers()
        if len(parts) == 1:
            return parts[0]
        endings = {
            share[slot]: numbers
            for share, part in zip(self._shares, parts, strict=True)
            for slot, numbers in part.endings.items()
        }
        reached, reward, terminated, truncated = _joined(
            [(part.reached, part.reward, part.terminated, part.truncated) for part in parts]
        )
        scores = [score for part in parts for score in part.scores]
        upcoming = _joined([part.upcoming for part in parts]) if endings else reached
        return RawStep(reached, reward, scores, terminated, truncated, endings, upcoming)

    def _reset(self, seeds: Mapping[int, int | None]) -> View:
        for remote, share in zip(self._remotes, self._shares, strict=True):
            own = {slot - share.start: seed for slot, seed in seeds.items() if slot in share}
            remote.ask(_call_copies, Copies.reset, own, self.steps)
        return _joined(self._answers())

    def _answers(self) -> list[Any]:
        """Every worker's, so that none is left in a pipe when one of them reports an error."""
        answers, errors = [], list[Exception]()
        for remote in self._remotes:
            try:
                answers.append(remote.answer())
            except ProcessDiedError as error:
                failure = f"The environment failed at step {self.steps:,}: {error}."
                errors.append(UserError(f"{failure} Use env.workers=0 to see more."))
            except (UserError, RuntimeError) as error:
                errors.append(error)
        if errors:
            raise errors[0]
        return answers


def _joined(parts: list[Tree]) -> Tree:
    if len(parts) == 1:
        return parts[0]
    return tree_map(lambda *rows: None if rows[0] is None else np.concatenate(rows), *parts)


def _open_copies(blueprint: bytes, count: int, step: int) -> tuple[Task, int | None]:
    global _copies
    _copies = Copies(pickle.loads(blueprint), count)
    atexit.register(_copies.close)
    return _copies.open(step)


def _call_copies(method: Callable[..., Any], *arguments: Any) -> Any:
    return method(_copies, *arguments)
