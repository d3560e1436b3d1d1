"""Observations as stacks of the latest frames."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from deeprl.envs.checks import checked_reset
from deeprl.envs.observations import Observations
from deeprl.spaces.observations import category_counts, space_tree
from deeprl.trees import Tree, tree_map


class FrameStack(gym.Wrapper):
    """Stacks the latest `frames` observations, as `env.frame_stack` does in training.

    Each array of the observation gains a first axis, with the oldest frame first.

    The values are those of Gymnasium's FrameStackObservation, which takes several times as long
    and goes wrong if the environment hands out the same array every step.
    """

    def __init__(self, env: gym.Env, frames: int) -> None:
        super().__init__(env)
        self._frames, self._layout = frames, space_tree(env.observation_space)
        self._single = Observations(env.observation_space, 1)
        self.observation_space = _stacked_space(env.observation_space, frames)

    def reset(self, **options: Any) -> tuple[Tree, dict[str, Any]]:
        first, info = checked_reset(self.env.reset(**options))
        self._check(first)
        self._stack = tree_map(lambda _, x: np.stack([x] * self._frames), self._layout, first)
        return self._stack, info

    def step(self, action: Any) -> Any:
        latest, *rest = self.env.step(action)
        try:
            stack = tree_map(lambda old, x: np.concatenate([old[1:], [x]]), self._stack, latest)
        except (KeyError, IndexError, TypeError, ValueError):
            self._check(latest)  # which says what is wrong with it
            raise
        self._stack = stack
        return stack, *rest

    def _check(self, observation: Tree) -> None:
        self._single.put(self._single.new_batch(), 0, observation)


def _stacked_space(space: Any, frames: int) -> spaces.Space:
    def repeated(array: Any) -> np.ndarray:
        return np.stack([array] * frames)

    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, _stacked_space(part, frames)) for key, part in space.items()])
    if isinstance(space, spaces.Tuple):
        return spaces.Tuple([_stacked_space(part, frames) for part in space])
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return spaces.MultiDiscrete(repeated(category_counts(space)), start=repeated(space.start))
    if isinstance(space, spaces.MultiBinary):
        return spaces.MultiBinary((frames, *space.shape))
    return spaces.Box(repeated(space.low), repeated(space.high), dtype=space.dtype)
