"""Copies of a Gymnasium environment in this process, checked and batched."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from typing import Any

import gymnasium as gym
import numpy as np

from deeprl.envs.blueprint import Blueprint
from deeprl.envs.checks import (
    checked_reset,
    checked_step,
    errors_explained,
    explained,
    info_numbers,
)
from deeprl.envs.engines.base import Envs, RawStep, View
from deeprl.envs.masks import TRIAL_STEPS, MaskReader, has_mask, mask_method
from deeprl.envs.observations import Observations
from deeprl.envs.wrappers import RAW_REWARD
from deeprl.errors import UserError
from deeprl.types import Task


class SerialEnvs(Envs):
    """Copies that are stepped one after the other."""

    def __init__(self, blueprint: Blueprint, num_envs: int, seed: int) -> None:
        self.single_copy, self._copies = blueprint.single_copy, Copies(blueprint, num_envs)
        super().__init__([num_envs], seed, skip_first_seed=True)

    def _open(self) -> None:
        self.task, self._time_limit = self._copies.open(self.steps)
        self.example = self._copies.envs[0]

    def _close(self) -> None:
        if self.single_copy:
            self.example = None  # it may hold its licence for as long as it lives
        self._copies.close()

    def _simulate(self) -> RawStep:
        return self._copies.step(self._actions, self._takes_new_seed, self.steps)

    def _reset(self, seeds: Mapping[int, int | None]) -> View:
        return self._copies.reset(seeds, self.steps)


class Copies:
    """The copies keep no history. Each call is told the run's `step`, for its error messages."""

    def __init__(self, blueprint: Blueprint, count: int) -> None:
        self._blueprint, self._count = blueprint, count
        self.envs: list[gym.Env] = []

    def open(self, step: int) -> tuple[Task, int | None]:
        """Make the copies, and return their task and time limit."""
        for _ in range(self._count):
            self._add_copy()
        env, blueprint = self.envs[0], self._blueprint
        task = blueprint.task(env.observation_space, env.action_space, self._count)
        self._observations = Observations(task.observation_space, self._count)
        self._choices = task.choices
        with errors_explained(step):
            _, info = checked_reset(env.reset(seed=0))
        self._methods = list(map(mask_method, self.envs))
        has_method = self._methods[0] is not None
        self._masks = MaskReader(task, blueprint.masks, info, has_method, self._steps_give_masks)
        self._all_false = np.zeros(self._count, bool)
        self._view: View = self._observations.new_batch(), self._masks.all_allowed
        """What the copies show now."""
        limited = env.has_wrapper_attr("_max_episode_steps")
        return self._masks.task, env.get_wrapper_attr("_max_episode_steps") if limited else None

    def step(self, choices: np.ndarray, takes_seed: Callable[[int], bool], step: int) -> RawStep:
        """Step each copy. One whose episode ends is reset at once, unless it `takes_seed`."""
        observations, masks = self._observations, self._masks
        reached, put = observations.new_batch(), observations.put
        next_mask: Any = None if masks.all_allowed is None else masks.all_allowed.copy()
        terminated = truncated = self._all_false
        rewards, scores = [], []
        endings: dict[int, dict[str, float]] = {}
        try:
            for slot, action in enumerate(self._choices.decode_each(choices)):
                observation, reward, ended, cut, info = checked_step(self.envs[slot].step(action))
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
                    endings[slot] = info_numbers(info) if info else {}
            observations.check(reached)
        except Exception as error:
            raise explained(error, step) from error.__cause__
        self._view = upcoming = view = reached, next_mask
        if endings:
            upcoming = self.reset({slot: None for slot in endings if not takes_seed(slot)}, step)
        return RawStep(view, np.array(rewards), scores, terminated, truncated, endings, upcoming)

    def reset(self, seeds: Mapping[int, int | None], step: int) -> View:
        batch = self._observations.copy(self._view[0])
        mask: Any = None if self._view[1] is None else self._view[1].copy()
        try:
            for slot, seed in seeds.items():
                observation, info = checked_reset(self.envs[slot].reset(seed=seed))
                self._observations.put(batch, slot, observation)
                if self._masks.masked:
                    mask[slot] = self._masks.read(observation, info, self._methods[slot])
                elif info:
                    self._masks.refuse_late_mask(info)
            self._observations.check(batch)
        except Exception as error:
            raise explained(error, step) from error.__cause__
        self._view = batch, mask
        return self._view

    def close(self) -> None:
        with ExitStack() as stack:  # which closes the rest even if one fails to
            for env in self.envs:
                stack.callback(env.close)
            self.envs, self._methods = [], []

    def _steps_give_masks(self) -> bool:
        if self._blueprint.masks_known:
            return False
        env, random, counts = self.envs[0], np.random.default_rng(0), self._choices.exist.sum(-1)
        with suppress(Exception):  # training will meet any fault again, and report it with its step
            for _ in range(TRIAL_STEPS):
                (action,) = self._choices.decode_each(np.array([random.integers(counts)]))
                *_, terminated, truncated, info = env.step(action)
                if has_mask(info) or ((terminated or truncated) and has_mask(env.reset()[1])):
                    return True
        return False

    def _add_copy(self) -> None:
        try:
            self.envs.append(self._blueprint.make())
        except Exception as error:
            if len(self.envs) < 2 or isinstance(error, UserError):
                raise
            raise UserError(
                f"Only {len(self.envs)} copies of the environment could be opened ({error}). "
                "Evaluation opens as many again, so use env.num_envs of at most half the number "
                "that can be open at once."
            ) from error
