"""Finding and reading an environment's action masks."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

import gymnasium as gym
import numpy as np

from deeprl.envs.checks import BadDataError
from deeprl.trees import Tree
from deeprl.types import Task

Masks = Literal["auto", "always", "reset"]
"""Look for masks everywhere, expect them even if none is found, or go by what reset returns."""

METHOD = "action_masks"
_KEYS = "action_mask", "action_masks"
STEPS_TO_LOOK = 24


class MaskReader:
    """Takes masks from the observation, or else from info, or else from `action_masks()`.

    `task` is unmasked, and `self.masked` says whether it should be. `first_info` is a reset's.
    """

    def __init__(self, task: Task, masks: Masks, first_info: dict[str, Any], method: bool) -> None:
        self._task, self._in_observation = task, task.mask_in_observation
        self._at_reset = _KEYS[0] in first_info if masks == "reset" else has_mask(first_info)
        self.uses_method = (
            method and masks != "reset" and not self._in_observation and not self._at_reset
        )
        found = self._in_observation or self._at_reset or self.uses_method
        self.masked = found or masks == "always"
        self.watchful = not self.masked and masks != "reset"
        """Whether a mask that turns up later must be reported, as it can no longer be used."""

    def read(self, observation: Tree, info: dict[str, Any], method: Any = None) -> np.ndarray:
        if self._in_observation:
            given = self._task.mask_in(observation, axis=0)
        elif (given := info.get(_KEYS[0])) is None and (given := info.get(_KEYS[1])) is None:
            if self.uses_method and method is not None:
                given = method()
            elif not self._at_reset:
                return self._task.choices.exist
        try:
            return self._task.choices.read_mask(() if given is None else given)
        except ValueError as error:
            raise BadDataError(
                f"gave the action_mask {' '.join(str(given).split()):.200}",
                f"An action_mask {error} in every state that is not terminal.",
            ) from None

    def refuse_late_mask(self, info: dict[str, Any]) -> None:
        if self.watchful and has_mask(info):
            raise BadDataError(
                "gave its first action_mask",
                "The agent was built without masks, as the first steps had none. Start the run "
                "with env.masks=always, or give a mask in reset's info too.",
            )


def has_mask(info: dict[str, Any]) -> bool:
    return _KEYS[0] in info or _KEYS[1] in info


def mask_method(env: gym.Env) -> Callable[[], Any] | None:
    """The `action_masks()` of the environment or of its outermost wrapper that has one."""
    found = env.get_wrapper_attr(METHOD) if env.has_wrapper_attr(METHOD) else None
    return found if callable(found) else None


def steps_give_masks(env: gym.Env, task: Task) -> bool:
    """Whether a step's info has a mask, though reset's had none. It plays a few steps to see."""
    random, counts = np.random.default_rng(0), task.choices.exist.sum(-1)
    with suppress(Exception):  # training will meet any fault again, and report it with its step
        for _ in range(STEPS_TO_LOOK):
            (action,) = task.choices.decode_each(np.array([random.integers(counts)]))
            *_, terminated, truncated, info = env.step(action)
            if has_mask(info) or ((terminated or truncated) and has_mask(env.reset()[1])):
                return True
    return False
