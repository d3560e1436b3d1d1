"""A Gymnasium `VectorEnv` whose results are checked and read into deeprl's batches."""

from collections.abc import Mapping
from contextlib import ExitStack
from copy import deepcopy
from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv

from deeprl.envs.blueprint import Blueprint
from deeprl.envs.checks import (
    BadDataError,
    checked_reset,
    checked_reward,
    checked_step,
    info_numbers,
    unpack_step,
)
from deeprl.envs.engines.base import View
from deeprl.envs.global_generators import GlobalGenerators
from deeprl.envs.masks import MASK_METHOD, TRIAL_STEPS, MaskReader, has_mask
from deeprl.envs.observations import Observations
from deeprl.envs.randomness import OwnRandomness
from deeprl.envs.wrappers import refuse_normalizer
from deeprl.spaces.observations import space_tree
from deeprl.trees import Tree, leaves, tree_map


class CheckedVector:
    current: View
    """What the slots show now."""
    has_copies: bool
    """Whether each slot is a Gymnasium environment of its own, which takes its own seed."""
    resets_slots: bool
    """Whether single slots can be reset."""
    _vector: Any

    def __init__(self, blueprint: Blueprint, count: int) -> None:
        self._blueprint, self._slots = blueprint, np.arange(count)
        self._closing = ExitStack()

    def open(self) -> None:
        self._adopt(*self._blueprint.make_vector())
        vector, blueprint, count = self._vector, self._blueprint, len(self._slots)
        spaces = vector.single_observation_space, vector.single_action_space
        self.task = task = blueprint.task(*spaces, count)
        self._layout = space_tree(task.observation_space)
        self._observations = Observations(task.observation_space, count)
        _, info = checked_reset(self._generators.call(lambda: vector.reset(seed=0)))
        has_method = self._has_mask_method()
        self._masks = MaskReader(task, blueprint.masks, info, has_method, self._steps_give_masks)
        self.task = self._masks.task
        self.current = self._observations.new_batch(), self._masks.all_allowed

    def step(
        self, choices: np.ndarray
    ) -> tuple[View, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The states reached, the rewards, and the slots that terminated, ended and restarted."""
        observation, reward, terminated, over, info = self._checked_step(choices)
        self._info = info
        restarted = over if self._mode is AutoresetMode.SAME_STEP else np.zeros_like(over)
        reached = self.current = self._read(self._slots, observation, info, terminated & ~restarted)
        if restarted.any():  # those slots already show the next episode
            if "final_obs" not in info:
                raise BadDataError(
                    'gave no info["final_obs"]',
                    "In same-step mode, it must hold the last observation of each episode that "
                    "ended.",
                )
            slots, last_info = restarted.nonzero()[0], info.get("final_info", {})
            reached = self._read(slots, info["final_obs"], last_info, terminated, can_ask=False)
        return reached, reward, terminated, over, restarted

    def final_numbers(self, slot: int, restarted: bool) -> dict[str, float]:
        """The numbers in the last info of an episode that ended in the latest step."""
        info = _info_of(self._info, slot)
        return info_numbers(info.get("final_info", {}) if restarted else info)

    def reset(self, seeds: Mapping[int, int | None]) -> None:
        chosen = np.isin(self._slots, list(seeds))
        options = None if chosen.all() else {"reset_mask": chosen}
        seed: Any = [seeds.get(slot) for slot in self._slots.tolist()]
        if options is None and seed[0] is not None:
            self._generators = GlobalGenerators(seed[0])
        if not self.has_copies or all(x is None for x in seed):
            seed = seed[0]
        result = self._generators.call(lambda: self._vector.reset(seed=seed, options=options))
        observation, info = checked_reset(result)
        if not self.has_copies:
            self._require_unchanged(self._slots[~chosen], observation)
        self.current = self._read(self._slots[chosen], observation, info, ~chosen)

    def close(self) -> None:
        self._vector = None
        self._closing.close()

    def _adopt(self, vector: Any, drew: bool) -> None:
        self._vector, self._generators = vector, GlobalGenerators(0)
        if not self._blueprint.borrowed:
            self._closing.callback(vector.close)
        inner, layers = vector.unwrapped, [vector]
        while layers[-1] is not inner:
            layers.append(layers[-1].env)
        for layer in layers:
            refuse_normalizer(type(layer), f"The VectorEnv's {type(layer).__name__}")
        # Some vectors share one metadata dict between instances, so their attribute comes first.
        declared = vector.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self._mode = AutoresetMode(getattr(inner, "autoreset_mode", declared))
        self.has_copies = isinstance(inner, SyncVectorEnv | AsyncVectorEnv)
        # A user's wrapper may treat every reset as a reset of all slots.
        plain = all(type(layer).__module__.startswith("gymnasium.") for layer in layers[:-1])
        self.resets_slots = self._mode is AutoresetMode.DISABLED or (self.has_copies and plain)
        if isinstance(inner, SyncVectorEnv):
            self._closing.callback(setattr, inner, "envs", inner.envs)
            # The copy keeps an episode's last observation from being overwritten by the reset.
            inner.envs = [_CopyAtEnd(OwnRandomness(env, drew)) for env in inner.envs]

    def _checked_step(self, choices: np.ndarray) -> tuple[Any, np.ndarray, Any, Any, Any]:
        result = self._generators.call(self._vector.step, self.task.choices.decode(choices))
        observation, *columns, info = unpack_step(result)
        if any(np.size(column) != len(choices) for column in columns):
            raise BadDataError(
                f"gave rewards or flags that are not {len(choices)} numbers",
                "A VectorEnv must return one of each for every slot.",
            )
        rewards, terminated, truncated = (np.ravel(column) for column in columns)
        reward = np.array([checked_reward(x) for x in rewards.tolist()])
        terminated = terminated.astype(bool)
        return observation, reward, terminated, terminated | truncated.astype(bool), info

    def _require_unchanged(self, slots: np.ndarray, observation: Tree) -> None:
        unmasked = np.ones(len(self._slots), bool)
        now, _ = self._read(slots, observation, {}, unmasked)
        if not all(map(np.array_equal, leaves(now), leaves(self.current[0]))):
            raise BadDataError(
                "reset slots that were in the middle of an episode",
                'With autoreset disabled, reset() must keep to those in options["reset_mask"].',
            )

    def _read(
        self,
        slots: np.ndarray,
        observations: Any,
        info: dict[str, Any],
        terminal: np.ndarray,
        can_ask: bool = True,
    ) -> View:
        """A copy of `current` with these slots' rows replaced.

        `can_ask` says whether `action_masks()` describes these observations.
        """
        batch, mask = take_rows(self.current, self._slots)
        asked = cache(self._ask_masks)
        for slot in slots.tolist():
            observation = self._observation_of(observations, slot)
            self._observations.put(batch, slot, observation)
            if mask is not None and self._masks.masked:
                mask[slot] = self.task.choices.exist
                if not terminal[slot]:
                    method = (lambda slot=slot: asked()[slot]) if can_ask else None
                    mask[slot] = self._masks.read(observation, _info_of(info, slot), method)
        self._masks.refuse_late_mask(info)
        self._observations.check(batch)
        return batch, mask

    def _observation_of(self, observations: Any, slot: int) -> Tree:
        if isinstance(observations, np.ndarray) and observations.dtype == object:
            return observations[slot]
        try:
            return tree_map(lambda _, rows: rows[slot], self._layout, observations)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise BadDataError(
                f"gave no batch of {len(self._slots)} observations ({error!r})",
                f"Each must fit single_observation_space, {self.task.observation_space}.",
            ) from None

    def _has_mask_method(self) -> bool:
        inner = self._vector.unwrapped
        if self.has_copies:
            return all(inner.call("has_wrapper_attr", MASK_METHOD))
        return callable(getattr(inner, MASK_METHOD, None))

    def _ask_masks(self) -> Any:
        inner = self._vector.unwrapped
        if self.has_copies:
            return inner.call(MASK_METHOD)
        return self._generators.call(inner.action_masks)

    def _steps_give_masks(self) -> bool:
        if self._blueprint.masks_known:
            return False
        firsts = np.zeros((len(self._slots), *self.task.choices.shape[:-1]), np.int64)
        for _ in range(TRIAL_STEPS):
            *_, over, info = self._checked_step(firsts)
            if has_mask(info) or has_mask(info.get("final_info", {})):
                return True
            if over.any():
                break
        return False


class _CopyAtEnd(gym.Wrapper):
    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = checked_step(self.env.step(action))
        kept = deepcopy(observation) if terminated or truncated else observation
        return kept, reward, terminated, truncated, info


def take_rows(view: View, slots: np.ndarray) -> View:
    return tree_map(lambda rows: None if rows is None else rows[slots], view)


def _info_of(info: dict[str, Any], slot: int) -> dict[str, Any]:
    """One slot's share. Gymnasium marks the slots that have KEY under _KEY."""
    return {
        key: _info_of(value, slot) if isinstance(value, dict) else value[slot]
        for key, value in info.items()
        if not (isinstance(key, str) and key.startswith("_"))
        and (isinstance(value, dict | list | tuple) or np.ndim(value) > 0)
        and (f"_{key}" not in info or info[f"_{key}"][slot])
    }
