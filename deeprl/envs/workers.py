"""Gymnasium environments in other processes, which step while the agent learns."""

import atexit
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import cloudpickle
import gymnasium as gym
import numpy as np

from deeprl.envs.copies import Copies
from deeprl.envs.journaled import JournaledEnvs, Outcome, View
from deeprl.envs.serial import SerialEnvs
from deeprl.errors import UserError
from deeprl.processes.remote import ProcessDiedError, Remote
from deeprl.trees import tree_map


class WorkerEnvs(JournaledEnvs):
    """`num_envs` environments shared out among `workers` processes.

    One worker gives the very steps that `SerialEnvs` would. The journals stay in this process, so
    nothing is lost with a worker.
    """

    reseed_after = SerialEnvs.reseed_after

    def __init__(
        self,
        make: Callable[[], gym.Env],
        num_envs: int,
        seed: int,
        workers: int,
        single_copy: str | None = None,
        **options: Any,
    ) -> None:
        shares = np.array_split(np.arange(num_envs), min(workers, num_envs))
        super().__init__(list(map(len, shares)), seed)
        self._make, self._options, self.single_copy = make, options, single_copy
        self._shares = [range(int(share[0]), int(share[-1]) + 1) for share in shares]
        self._remotes: list[Remote] = []
        for share in self._shares:
            self._draw_seed(share.start)  # skipped, as by SerialEnvs
        self._begin()

    @cached_property
    def example(self) -> gym.Env | None:  # type: ignore[override]
        return None if self.single_copy else self._make()

    def send(self, actions: np.ndarray) -> None:
        super().send(actions)
        for remote, share in zip(self._remotes, self._shares, strict=True):
            due = [slot - share.start for slot in share if self._takes_new_seed(slot)]
            remote.ask(_step, actions[share.start : share.stop], due, self.steps)

    def _open(self) -> View:
        packed = cloudpickle.dumps(self._make)  # which takes lambdas, and classes from a notebook
        for share in self._shares:
            self._remotes.append(Remote(__name__, OMP_NUM_THREADS="1"))
            self._remotes[-1].ask(_start, packed, len(share), self._options)
        tasks, limits, views = zip(*self._answers(), strict=True)
        self.task, self._time_limit = replace(tasks[0], num_envs=len(self._journals)), limits[0]
        return _joined(views)

    def _close(self) -> None:
        while self._remotes:
            self._remotes.pop().close()
        if (example := vars(self).pop("example", None)) is not None:
            example.close()

    def _simulate(self) -> Outcome:
        parts: list[Outcome] = self._answers()
        if len(parts) == 1:
            return parts[0]
        endings = {
            share[slot]: figures
            for share, part in zip(self._shares, parts, strict=True)
            for slot, figures in part.endings.items()
        }
        reached = _joined([part.reached for part in parts])
        return Outcome(
            reached,
            np.concatenate([part.reward for part in parts]),
            [score for part in parts for score in part.scores],
            np.concatenate([part.terminated for part in parts]),
            np.concatenate([part.truncated for part in parts]),
            endings,
            _joined([part.upcoming for part in parts]) if endings else reached,
        )

    def _reset(self, seeds: Mapping[int, int | None], view: View) -> View:
        for remote, share in zip(self._remotes, self._shares, strict=True):
            own = {slot - share.start: seed for slot, seed in seeds.items() if slot in share}
            remote.ask(_reset, own, self.steps)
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


def _joined(views: Sequence[View]) -> View:
    if len(views) == 1:
        return views[0]
    return tree_map(lambda *rows: None if rows[0] is None else np.concatenate(rows), *views)


# The rest runs in a worker.
_copies = Copies()
_view: View


def _start(make: bytes, count: int, options: dict[str, Any]) -> Any:
    global _view
    atexit.register(_copies.close)
    _view = _copies.open(pickle.loads(make), count, **options)
    return _copies.task, _copies.time_limit, _view


def _step(actions: np.ndarray, due: list[int], step: int) -> Outcome:
    """Ended episodes restart at once, but for the slots that are `due` to be sent a seed."""
    global _view
    outcome = _copies.step(actions, step)
    _view = outcome.reached
    outcome.upcoming = _reset({slot: None for slot in outcome.endings if slot not in due}, step)
    return outcome


def _reset(seeds: dict[int, int | None], step: int) -> View:
    global _view
    if seeds:
        _view = _copies.reset(seeds, _view, step)
    return _view
