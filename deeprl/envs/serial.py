"""Any Gymnasium environments, stepped one after the other."""

from collections.abc import Callable, Mapping

import gymnasium as gym

from deeprl.envs.copies import Copies
from deeprl.envs.journaled import JournaledEnvs, Outcome, View
from deeprl.envs.masks import Masks


class SerialEnvs(JournaledEnvs):
    """`num_envs` environments from `make`, whose observations are stacks of `frame_stack`."""

    reseed_after = 1_000
    _resets_itself = False

    def __init__(
        self,
        make: Callable[[], gym.Env],
        num_envs: int = 1,
        seed: int = 0,
        frame_stack: int = 1,
        action_bins: int | None = None,
        masks: Masks = "auto",
        look_ahead: bool = True,
        single_copy: str | None = None,
    ) -> None:
        super().__init__([num_envs], seed)
        self.single_copy, self._copies = single_copy, Copies()
        self._recipe = make, num_envs, frame_stack, action_bins, masks, look_ahead
        self._draw_seed(0)  # skipped, as in every release, so that a seed keeps its episodes
        self._begin()

    @property
    def envs(self) -> list[gym.Env]:
        return self._copies.envs

    def _open(self) -> View:
        view = self._copies.open(*self._recipe)
        self.task, self._time_limit = self._copies.task, self._copies.time_limit
        self.example = self.envs[0]
        return view

    def _close(self) -> None:
        if self.single_copy:
            self.example = None  # it may hold its licence for as long as it lives
        self._copies.close()

    def _simulate(self) -> Outcome:
        return self._copies.step(self._actions, self.steps)

    def _reset(self, seeds: Mapping[int, int | None], view: View) -> View:
        return self._copies.reset(seeds, view, self.steps)
