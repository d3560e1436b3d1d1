"""One learning rate for rewards of any size."""

from math import ceil, log2
from typing import Any

import numpy as np
import torch
from torch import Tensor

from deeprl.networks.stretching import STRAIGHT, Stretch
from deeprl.parts import Part
from deeprl.types import State, Step

_TIMES_TO_BELIEVE = 3
_MARGIN = 10.0
# A reward this much smaller than another is taken for a zero that was rounded badly.
_ROUNDING = 1e-7
# Values of about this size learn fastest with the default networks and learning rates.
_USUAL_VALUE = 5.0
_HEADROOM = 2.0


class ValueScale(Part):
    """The `unit` in which a network holds values, and a limit on the returns it learns from.

    The unit is a fifth of the return that ordinary rewards add up to, by those seen before learning
    begins. Then it is fixed, since a new one would change every value.

    The limit is ten times the largest discounted sum seen, in which a reward counts only up to a
    size that was reached three times. So a freak reward is cut down, and one that recurs is not.

    Returns outgrow the unit as the agent improves. Where they are sums of ordinary rewards, the
    stretch's straight part grows ahead of them: on its curve, long chains of backups would diverge.

    Until it is enabled, the unit is 1 and there is no limit.
    """

    checkpointed = (
        *("stretch", "fixed_unit", "_first_rewards", "_first_steps", "_first_ends"),
        *("_top_sizes", "_sums", "_largest_sum", "_ordinary_sums", "overrated"),
    )

    def __init__(self, device: torch.device, straight: float = STRAIGHT) -> None:
        self.enabled, self._gamma, self.stretch = False, 1.0, Stretch(device, straight)
        self.fixed_unit: float | None = None
        self._first_rewards: list[float] = []
        self._first_steps = self._first_ends = 0
        self._top_sizes = [0.0] * _TIMES_TO_BELIEVE
        self._sums, self._largest_sum = np.zeros(0), 0.0
        self._ordinary_sums = np.zeros(0)
        self.overrated = False
        """Whether the network's values have ever been far above any return seen."""
        # As tensors, so that a recorded update sees them change.
        self._unit, self._limit = torch.ones(2, device=device)
        self.credible = torch.tensor(True, device=device)

    def enable(self, num_envs: int, gamma: float, *networks: Any) -> None:
        """Start scaling, and let the networks stretch their outputs."""
        self.enabled, self._gamma, self._sums = True, gamma, np.zeros(num_envs)
        self._ordinary_sums = np.zeros(num_envs)
        for network in networks:
            network.stretch = self.stretch

    @property
    def unit(self) -> float:
        return self.fixed_unit or 1.0

    def limited(self, reward: Tensor) -> Tensor:
        return reward.clamp(-self._limit, self._limit) if self.enabled else reward

    def in_units(self, reward: Tensor) -> Tensor:
        return self.limited(reward) / self._unit if self.enabled else reward

    def advance(self, step: int) -> None:
        if self.enabled:
            self._fix_unit()
            self._unit.fill_(self.unit)
            self._limit.fill_(_MARGIN * self._largest_sum or np.inf)
            self.credible.fill_(not self.overrated)

    def check_values(self, q: Tensor) -> None:
        """Compare a batch's values with the returns that were really earned."""
        if self.fixed_unit is not None and self._largest_sum:
            self.overrated |= float(q.mean()) * self.unit > _HEADROOM * self._largest_sum

    def weights(self) -> State | None:
        return {"unit": self.fixed_unit} | self.stretch.shape() if self.enabled else None

    def load_weights(self, weights: State | None) -> None:
        if (weights is not None) != self.enabled:
            raise ValueError("algo.scale_rewards differs")
        if weights is not None:
            self.fixed_unit = weights["unit"]
            self.stretch.load_shape(weights)

    def observe(self, step: Step) -> None:
        if not self.enabled:
            return
        reward, ends = step.reward, self._ends(step)
        if self.fixed_unit is None:
            self._first_rewards += reward[reward != 0].tolist()
            self._first_steps += len(reward)
            self._first_ends += int(ends.sum())
        if abs(reward).max() > self._top_sizes[0]:
            self._top_sizes = sorted(self._top_sizes + abs(reward).tolist())[-_TIMES_TO_BELIEVE:]
            reward = reward.clip(-self._top_sizes[0], self._top_sizes[0])
        self._sums = self._gamma * self._sums + reward
        self._largest_sum = max(self._largest_sum, float(abs(self._sums).max()))
        self._sums[ends] = 0.0
        if self.fixed_unit is not None and self.stretch.straight:
            self._keep_straight(step.reward, ends)

    def _keep_straight(self, reward: np.ndarray, ends: np.ndarray) -> None:
        ordinary = (reward / self.unit).clip(-_USUAL_VALUE, _USUAL_VALUE)
        self._ordinary_sums = self._gamma * self._ordinary_sums + ordinary
        if (needed := _HEADROOM * self._ordinary_sums.max()) > self.stretch.straight:
            self.stretch.widen(2.0 ** ceil(log2(needed)))  # so that it seldom moves
        self._ordinary_sums[ends] = 0.0

    def _fix_unit(self) -> None:
        """Until a reward has come, every value is about 0 in any unit, so this can wait."""
        if self.fixed_unit is not None or not self._first_rewards:
            return
        rewards, self._first_rewards = np.array(self._first_rewards), []
        rewards = rewards[abs(rewards) > _ROUNDING * abs(rewards).max()]
        sides = [side for side in (rewards[rewards > 0], -rewards[rewards < 0]) if len(side)]
        small = min(float(np.quantile(side, 0.1, method="lower")) for side in sides)
        if rewards.max() < 0 and len(rewards) < self._first_steps:
            small = min(small, 1.0)  # these may be traps, beside prizes that are yet to be found
        sizes = abs(rewards)  # large ones count for less, and huge ones not at all
        ordinary = sizes.clip(max=_MARGIN * small).sum(where=sizes < _MARGIN**2 * small)
        # The mean reward times the horizon, which ends and the discount both shorten.
        value = ordinary / max(self._first_ends + (1 - self._gamma) * self._first_steps, 1)
        self.fixed_unit = max(float(value), small) / _USUAL_VALUE

    def _ends(self, step: Step) -> np.ndarray:
        """Values look beyond a time limit, unless nothing would bound them."""
        return step.terminated if self._gamma < 1 else step.terminated | step.truncated
