"""Finding and reading an environment's action masks."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import gymnasium as gym
import numpy as np

from deeprl.envs.checks import BadDataError
from deeprl.trees import Tree
from deeprl.types import Task

Masks = Literal["auto", "always", "reset"]
"""Look for masks everywhere, expect them even if none is found, or go by what reset returns."""

MASK_METHOD = "action_masks"
_KEYS = "action_mask", "action_masks"
TRIAL_STEPS = 24


class MaskReader:
    """Takes masks from the observation, or else from info, or else from `action_masks()`.

    `first_info` is that of a reset. If nothing shows a mask by then, `steps_give_masks` decides.
    """

    def __init__(
        self,
        task: Task,
        masks: Masks,
        first_info: dict[str, Any],
        has_method: bool,
        steps_give_masks: Callable[[], bool],
    ) -> None:
        self._in_observation = task.mask_in_observation
        self._at_reset = _KEYS[0] in first_info if masks == "reset" else has_mask(first_info)
        given = self._in_observation or self._at_reset
        self._uses_method = has_method and masks != "reset" and not given
        found = given or self._uses_method
        self.masked = found or masks == "always" or (masks == "auto" and steps_give_masks())
        self._refuses_masks = not self.masked and masks != "reset"
        self.task = task = replace(task, masked=self.masked)
        rows = [task.choices.exist] * task.num_envs
        self.all_allowed = np.stack(rows) if task.has_masks else None
        """A batch of masks that forbid nothing, or None if the task's steps carry no masks."""

    def read(self, observation: Tree, info: dict[str, Any], method: Any = None) -> np.ndarray:
        if self._in_observation:
            given = self.task.mask_in(observation, axis=0)
        elif (given := info.get(_KEYS[0])) is None and (given := info.get(_KEYS[1])) is None:
            if self._uses_method and method is not None:
                given = method()
            elif not self._at_reset:
                return self.task.choices.exist
        try:
            return self.task.choices.read_mask(() if given is None else given)
        except ValueError as error:
            raise BadDataError(
                f"gave the action_mask {' '.join(str(given).split()):.200}",
                f"An action_mask {error} in every state that is not terminal.",
            ) from None

    def refuse_late_mask(self, info: dict[str, Any]) -> None:
        if self._refuses_masks and has_mask(info):
            raise BadDataError(
                "gave its first action_mask",
                "The agent was built without masks, as the first steps had none. Start the run "
                "with env.masks=always, or give a mask in reset's info too.",
            )


def has_mask(info: dict[str, Any]) -> bool:
    return _KEYS[0] in info or _KEYS[1] in info


def mask_method(env: gym.Env) -> Callable[[], Any] | None:
    """The `action_masks()` of the environment or of its outermost wrapper that has one."""
    found = env.get_wrapper_attr(MASK_METHOD) if env.has_wrapper_attr(MASK_METHOD) else None
    return found if callable(found) else None
