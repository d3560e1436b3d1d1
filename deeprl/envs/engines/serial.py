"""Any Gymnasium environments, stepped one after the other."""

from collections.abc import Mapping

from deeprl.envs.blueprint import Blueprint
from deeprl.envs.engines.copies import Copies
from deeprl.envs.engines.journaled import JournaledEnvs
from deeprl.envs.engines.raw_step import RawStep, View


class SerialEnvs(JournaledEnvs):
    _resets_itself = False

    def __init__(self, blueprint: Blueprint, num_envs: int, seed: int) -> None:
        self.single_copy, self._copies = blueprint.single_copy, Copies(blueprint, num_envs)
        super().__init__([num_envs], seed, skip_first_seed=True)

    def _open(self) -> View:
        view = self._copies.open()
        self.task, self._time_limit = self._copies.task, self._copies.time_limit
        self.example = self._copies.envs[0]
        return view

    def _close(self) -> None:
        if self.single_copy:
            self.example = None  # it may hold its licence for as long as it lives
        self._copies.close()

    def _simulate(self) -> RawStep:
        return self._copies.step(self._actions, self.steps)

    def _reset(self, seeds: Mapping[int, int | None], view: View) -> View:
        return self._copies.reset(seeds, view, self.steps)
