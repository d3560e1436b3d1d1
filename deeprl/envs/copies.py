"""Copies of a Gymnasium environment in this process, checked and batched."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from deeprl.envs import checks
from deeprl.envs.journaled import Outcome, View
from deeprl.envs.masks import (
    MaskReader,
    Masks,
    mask_method,
    steps_give_masks,
)
from deeprl.envs.wrappers import RAW_REWARD
from deeprl.errors import UserError
from deeprl.types import Task


class Copies:
    """They keep no history. Each call is told the run's `step`, for its error messages."""

    def __init__(self) -> None:
        self.envs: list[gym.Env] = []

    def open(
        self,
        make: Callable[[], gym.Env],
        count: int,
        frame_stack: int = 1,
        action_bins: int | None = None,
        masks: Masks = "auto",
        look_ahead: bool = True,
    ) -> View:
        """Make the copies, find their `task`, and return a blank view for `reset` to fill in."""
        for _ in range(count):
            self._add(make)
        env = self.envs[0]
        task = Task(env.observation_space, env.action_space, count, False, frame_stack, action_bins)
        self._observations = checks.Observations(task.observation_space, count)
        self._choices = task.choices
        try:
            _, info = checks.checked_reset(env.reset(seed=0))
        except Exception as error:
            raise checks.explained(error, 0) from error.__cause__
        self._methods = list(map(mask_method, self.envs))
        self._masks = MaskReader(task, masks, info, self._methods[0] is not None)
        if look_ahead and self._masks.watchful and steps_give_masks(env, task):
            self._masks = MaskReader(task, "always", info, method=False)
        self.task = replace(task, masked=self._masks.masked)
        limited = env.has_wrapper_attr("_max_episode_steps")
        self.time_limit = env.get_wrapper_attr("_max_episode_steps") if limited else None
        self._all_false = np.zeros(count, bool)
        self._all_allowed = np.stack([self._choices.exist] * count) if self.task.has_masks else None
        return self._observations.new_batch(), self._all_allowed

    def step(self, choices: np.ndarray, step: int) -> Outcome:
        """One step of each copy. Those whose episode ends are left for `reset`."""
        observations, masks = self._observations, self._masks
        reached, put, checked = observations.new_batch(), observations.put, checks.checked_step
        next_mask: Any = None if self._all_allowed is None else self._all_allowed.copy()
        terminated = truncated = self._all_false
        rewards, scores = [], []
        endings: dict[int, dict[str, float]] = {}
        try:
            for slot, action in enumerate(self._choices.decode_each(choices)):
                observation, reward, ended, cut, info = checked(self.envs[slot].step(action))
                # Copied at once, since an environment may hand out the same array every time.
                put(reached, slot, observation)
                rewards.append(reward)
                scores.append(info.get(RAW_REWARD, reward))
                if masks.masked:
                    if not ended:
                        next_mask[slot] = masks.read(observation, info, self._methods[slot])
                elif info:
                    masks.refuse_late_mask(info)
                if ended or cut:
                    if not endings:
                        terminated, truncated = terminated.copy(), truncated.copy()
                    terminated[slot], truncated[slot] = ended, not ended
                    endings[slot] = checks.figures(info) if info else {}
            observations.check(reached)
        except Exception as error:
            raise checks.explained(error, step) from error.__cause__
        view = reached, next_mask
        return Outcome(view, np.array(rewards), scores, terminated, truncated, endings, view)

    def reset(self, seeds: Mapping[int, int | None], view: View, step: int) -> View:
        batch = self._observations.copy(view[0])
        mask: Any = None if view[1] is None else view[1].copy()
        try:
            for slot, seed in seeds.items():
                observation, info = checks.checked_reset(self.envs[slot].reset(seed=seed))
                self._observations.put(batch, slot, observation)
                if self._masks.masked:
                    mask[slot] = self._masks.read(observation, info, self._methods[slot])
                elif info:
                    self._masks.refuse_late_mask(info)
            self._observations.check(batch)
        except Exception as error:
            raise checks.explained(error, step) from error.__cause__
        return batch, mask

    def close(self) -> None:
        with ExitStack() as stack:  # which closes the rest even if one fails to
            for env in self.envs:
                stack.callback(env.close)
            self.envs, self._methods = [], []

    def _add(self, make: Callable[[], gym.Env]) -> None:
        try:
            self.envs.append(make())
        except Exception as error:
            if len(self.envs) < 2 or isinstance(error, UserError):
                raise
            raise UserError(
                f"Only {len(self.envs)} copies of the environment could be opened ({error}). "
                "Evaluation opens as many again, so use env.num_envs of at most half the number "
                "that can be open at once."
            ) from error
