"""Gymnasium environments in other processes, which step while the agent learns."""

import atexit
import pickle
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import cloudpickle
import gymnasium as gym
import numpy as np

from deeprl.envs.base import Envs
from deeprl.envs.serial import SerialEnvs
from deeprl.errors import UserError
from deeprl.remote import ProcessDiedError, Remote
from deeprl.seeding import derive_seed
from deeprl.trees import tree_map
from deeprl.types import State, Step

_ARRAYS = [field.name for field in fields(Step) if field.name != "finished"]


class WorkerEnvs(Envs):
    """`num_envs` environments shared out among `workers` processes.

    One worker gives the very steps that `SerialEnvs` would.
    """

    def __init__(
        self, make: Callable[[], gym.Env], num_envs: int, seed: int, workers: int, **options: Any
    ) -> None:
        self._make, self.steps = make, 0
        shares = np.array_split(np.arange(num_envs), min(workers, num_envs))
        self._slots = [slice(int(share[0]), int(share[-1]) + 1) for share in shares]
        packed = cloudpickle.dumps(make)  # which takes lambdas, and classes from a notebook
        self._remotes = [Remote(__name__, OMP_NUM_THREADS="1") for _ in shares]
        try:
            for i, (remote, share) in enumerate(zip(self._remotes, shares, strict=True)):
                remote.ask(_start, packed, len(share), derive_seed(seed, i) if i else seed, options)
            self.task = replace(self._collect()[0], num_envs=num_envs)
        except BaseException:
            self.close()
            raise

    @cached_property
    def example(self) -> gym.Env:  # type: ignore[override]
        return self._make()

    def send(self, actions: np.ndarray) -> None:
        for remote, slots in zip(self._remotes, self._slots, strict=True):
            remote.ask(_call, "step", actions[slots])

    def receive(self) -> Step:
        observation = self.observation
        steps = self._collect()
        self.steps += self.task.num_envs
        arrays = {name: _joined([getattr(step, name) for step in steps]) for name in _ARRAYS}
        finished = [
            episode._replace(slot=slots.start + episode.slot)
            for slots, step in zip(self._slots, steps, strict=True)
            for episode in step.finished
        ]
        return Step(**arrays | {"observation": observation}, finished=finished)

    def restart(self) -> None:
        self._call_all("restart")

    def state_dict(self) -> State:
        return {"steps": self.steps, "workers": self._call_all("state_dict")}

    def load_state_dict(self, state: State) -> bool:
        for remote, part in zip(self._remotes, state["workers"], strict=True):
            remote.ask(_call, "load_state_dict", part)
        self.steps = state["steps"]
        if not (exact := all(self._collect())):
            self.restart()
        return exact

    def close(self) -> None:
        for remote in self._remotes:
            remote.close()
        if "example" in vars(self):
            self.example.close()

    def _call_all(self, method: str) -> list[Any]:
        for remote in self._remotes:
            remote.ask(_call, method)
        return self._collect()

    def _collect(self) -> list[Any]:
        try:
            results, observations, masks = zip(*(x.answer() for x in self._remotes), strict=True)
        except ProcessDiedError as error:
            raise UserError(
                f"The environment failed at step {self.steps:,}: {error}. "
                "Use env.workers=0 to see more."
            ) from None
        self.observation, self.mask = _joined(observations), _joined(masks)
        return list(results)


def _joined(parts: Any) -> Any:
    if len(parts) == 1 or parts[0] is None:
        return parts[0]
    return tree_map(lambda *arrays: np.concatenate(arrays), *parts)


# The rest runs in a worker.
_envs: SerialEnvs


def _start(make: bytes, num_envs: int, seed: int, options: dict[str, Any]) -> Any:
    global _envs
    _envs = SerialEnvs(pickle.loads(make), num_envs, seed, **options)
    atexit.register(_envs.close)
    return _envs.task, _envs.observation, _envs.mask


def _call(method: str, *arguments: Any) -> Any:
    result = getattr(_envs, method)(*arguments)
    if isinstance(result, Step):
        result.observation = None  # the parent has it already
    return result, _envs.observation, _envs.mask
