"""A Gymnasium `VectorEnv` as parallel environments, in any of its autoreset modes."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from deeprl.envs.blueprint import Blueprint
from deeprl.envs.checks import errors_explained
from deeprl.envs.engines.base import Envs, RawStep, View
from deeprl.envs.engines.checked_vector import CheckedVector, take_rows
from deeprl.types import Step


class VectorEnvs(Envs):
    """The slots of a vector that the user's function makes.

    A slot is reset as soon as its episode ends, where the vector can reset single slots. Where it
    cannot, the slot spends a step on its reset, and there is nothing to learn from that. Such an
    idle slot shows a copy of a busy slot's transition instead, as an episode of one step that is
    not scored. Which one is chosen before its outcome is known, so the copy adds no bias.
    """

    def __init__(self, blueprint: Blueprint, num_envs: int, seed: int) -> None:
        self._time_limit, self.single_copy = blueprint.time_limit, blueprint.single_copy
        self._vector, self._slots = CheckedVector(blueprint, num_envs), np.arange(num_envs)
        super().__init__([num_envs], seed)

    def receive(self) -> Step:
        sources = self._sources
        step = super().receive()
        for slot in (sources != self._slots).nonzero()[0]:
            self._journals.slots[slot].episode_start += 1
        return replace(step, action=step.action[sources])

    def _open(self) -> None:
        with errors_explained(self.steps):
            self._vector.open()
        self.task, self._sources = self._vector.task, self._slots
        self._lengths = np.zeros(len(self._slots), int)
        self._resetting = np.zeros(len(self._slots), bool)
        """Slots whose next step is spent on a reset."""
        self._abandoned = np.zeros(len(self._slots), bool)
        """Slots whose episode was cut at the time limit, but goes on inside the vector."""

    def _close(self) -> None:
        self._vector.close()

    def _takes_new_seed(self, slot: int) -> bool:
        vector = self._vector
        return vector.has_copies and vector.resets_slots and super()._takes_new_seed(slot)

    def _simulate(self) -> RawStep:
        vector, sources, idle = self._vector, self._sources, self._sources != self._slots
        choices, mask = self._actions.copy(), vector.current[1]
        choices[idle] = 0 if mask is None else mask.argmax(-1)[idle]
        with errors_explained(self.steps):
            reached, reward, terminated, over, restarted = vector.step(choices)
        self._lengths += ~idle
        ended = ~idle & (over | (self._lengths == self._time_limit))
        endings = {x: vector.final_numbers(x, restarted[x]) for x in ended.nonzero()[0].tolist()}
        self._lengths[ended] = 0
        self._begin_next_episodes(ended, over, restarted)
        return RawStep(
            take_rows(reached, sources),
            reward[sources],
            np.where(idle, 0.0, reward).tolist(),
            terminated[sources],
            (ended | idle) & ~terminated[sources],
            endings,
            self._shown(),
        )

    def _begin_next_episodes(
        self, ended: np.ndarray, over: np.ndarray, restarted: np.ndarray
    ) -> None:
        if self._vector.resets_slots:
            slots = (ended & ~restarted).nonzero()[0].tolist()
            waiting = [slot for slot in slots if not self._takes_new_seed(slot)]
        else:
            self._resetting = over & ~restarted
            self._abandoned = (self._abandoned | ended) & ~over
            waiting = self._slots.tolist() * bool((self._resetting | self._abandoned).all())
        if waiting:
            self._reset(dict.fromkeys(waiting))

    def _reset(self, seeds: Mapping[int, int | None]) -> View:
        with errors_explained(self.steps):
            self._vector.reset(seeds)
        chosen = list(seeds)
        self._lengths[chosen], self._resetting[chosen], self._abandoned[chosen] = 0, False, False
        return self._shown()

    def _shown(self) -> View:
        idle = self._resetting | self._abandoned
        self._sources = self._slots.copy()
        self._sources[idle] = np.resize(self._slots[~idle], idle.sum())
        return take_rows(self._vector.current, self._sources)
