"""The wrappers around one environment: those in `env.wrappers`, and deeprl's own."""

import pkgutil
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from deeprl.envs.checks import checked_step
from deeprl.errors import UserError

RAW_REWARD = "deeprl.raw_reward"
"""The key in a step's info of what the environment paid before any wrapper changed it."""

Wrapping = Callable[[gym.Env], gym.Env]
Wrapper = str | dict[str, Any] | Wrapping


def wrap(env: gym.Env, wrappers: Sequence[Wrapping]) -> gym.Env:
    if wrappers:
        env = counter = _RewardCounter(env)
        for wrapper in wrappers:
            env = wrapper(env)
        env = _RawReward(env, counter)
    return env


def wrapper_name(wrapper: str | dict[str, Any]) -> str:
    return str(wrapper.get("_target_") if isinstance(wrapper, dict) else wrapper)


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


class FreshStart(gym.Wrapper):
    """MinAtar carries the last action over a reset, and a sticky first step would repeat it.

    Without it, an episode follows from its seed and actions, so a run can resume exactly.
    """

    def reset(self, **options: Any) -> Any:
        inner: Any = self.unwrapped
        inner.game.last_action = 0
        return self.env.reset(**options)


class DrawLastState(gym.Wrapper):
    """Draws an episode's last state, before the reset wipes it."""

    last_picture: Any = None

    def step(self, action: Any) -> Any:
        outcome = checked_step(self.env.step(action))
        if (outcome[2] or outcome[3]) and self.render_mode == "rgb_array":
            self.last_picture = np.array(self.env.render())
        return outcome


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
