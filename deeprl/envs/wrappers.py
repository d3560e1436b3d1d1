"""The wrappers that `env.wrappers` and `env.frame_stack` put around an environment."""

import pkgutil
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from deeprl.envs.checks import checked_reset, checked_step
from deeprl.envs.observations import Observations
from deeprl.errors import UserError
from deeprl.spaces.observations import category_counts, space_tree
from deeprl.trees import Tree, tree_map

RAW_REWARD = "deeprl.raw_reward"
"""The key in a step's info of what the environment paid before any wrapper changed it."""

Wrapping = Callable[[gym.Env], gym.Env]
Wrapper = str | dict[str, Any] | Wrapping


def wrapper_name(wrapper: str | dict[str, Any]) -> str:
    return str(wrapper.get("_target_") if isinstance(wrapper, dict) else wrapper)


def resolve_wrapper(wrapper: Wrapper) -> Wrapping:
    """A function, which a worker can be sent even if the class lives in a notebook."""
    if callable(wrapper):
        return wrapper
    name = wrapper_name(wrapper)
    try:
        kind = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"env.wrappers names {name}, which cannot be imported ({error}). Write each as "
            "gymnasium.wrappers.TimeAwareObservation, or {_target_: my_module.Wrapper, key: value}."
        ) from None
    refuse_normalizer(kind, name)
    options = wrapper if isinstance(wrapper, dict) else {}
    return partial(_applied, name, kind, {k: v for k, v in options.items() if k != "_target_"})


def refuse_normalizer(kind: Any, name: str) -> None:
    homes = gym.wrappers, gym.wrappers.vector
    if any(kind in (home.NormalizeObservation, home.NormalizeReward) for home in homes):
        raise UserError(
            f"{name} keeps its statistics in the environment, where no checkpoint or stored agent "
            "has them. Leave it out: deeprl's agents scale inputs and rewards by themselves."
        )


def _applied(name: str, kind: Any, options: dict[str, Any], env: gym.Env) -> gym.Env:
    try:
        return kind(env, **options)
    except (TypeError, ValueError, AssertionError) as error:
        raise UserError(f"env.wrappers: {name} cannot wrap this environment ({error}).") from error


def wrap(env: gym.Env, wrappers: Sequence[Wrapping]) -> gym.Env:
    if wrappers:
        env = counter = _RewardCounter(env)
        for wrapper in wrappers:
            env = wrapper(env)
        env = _RawReward(env, counter)
    return env


class _RewardCounter(gym.Wrapper):
    paid = 0.0

    def step(self, action: Any) -> Any:
        outcome = self.env.step(action)
        self.paid += checked_step(outcome)[1]
        return outcome


class _RawReward(gym.Wrapper):
    def __init__(self, env: gym.Env, counter: _RewardCounter) -> None:
        super().__init__(env)
        self._counter = counter

    def step(self, action: Any) -> Any:
        self._counter.paid = 0.0
        *outcome, info = checked_step(self.env.step(action))
        return *outcome, info | {RAW_REWARD: self._counter.paid}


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
