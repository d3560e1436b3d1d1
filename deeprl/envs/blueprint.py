"""How to make one copy of an environment that is not an Atari game."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from deeprl.envs import specs
from deeprl.envs.checks import checked_step
from deeprl.envs.masks import Masks
from deeprl.envs.randomness import OwnRandomness, construct
from deeprl.envs.wrappers import FrameStack, Wrapper, resolve_wrapper, wrap, wrapper_name
from deeprl.types import Task


@dataclass
class Blueprint:
    """The arguments of `make_envs` that describe one copy, and what is known of it so far."""

    id: str
    kwargs: dict[str, Any]
    wrappers: Sequence[Wrapper] = ()
    frame_stack: int | None = None
    action_bins: int | None = None
    masks: Masks = "auto"
    construction_seed: int = 0
    draws_last_state: bool = False
    single_copy: str | None = None
    vector_size: int | None = None

    def __post_init__(self) -> None:
        self.spec = specs.find_spec(self.id)
        specs.check_kwargs(self.spec, self.kwargs)
        self.frames = self.frame_stack or 1
        self.time_limit = specs.time_limit(self.spec, self.kwargs)
        self.well_behaved = specs.is_from_library(self.spec) and all(
            not callable(x) and wrapper_name(x).startswith("gymnasium.") for x in self.wrappers
        )
        """Whether all of it is library code that shares nothing and gives any mask at reset."""
        self.masks_known = self.well_behaved
        """If this is false, a few trial steps must show whether the environment gives masks."""
        self._wrappings = list(map(resolve_wrapper, self.wrappers))

    @property
    def borrowed(self) -> bool:
        """Whether it is the caller's own VectorEnv, which can be neither made again nor closed."""
        return getattr(self.spec.entry_point, "borrowed", False)

    def task(self, observations: gym.Space, actions: gym.Space, num_envs: int) -> Task:
        return Task(observations, actions, num_envs, False, self.frames, self.action_bins)

    def make(self) -> gym.Env:
        if module := self.id.rpartition(":")[0]:
            import_module(module)  # in a worker, for whatever else it registers
        env, drew = construct(self._make_wrapped, self.construction_seed)
        env = env if self.well_behaved else OwnRandomness(env, drew)
        env = _DrawLastState(env) if self.draws_last_state else env
        return FrameStack(env, self.frames) if self.frames > 1 else env

    def make_vector(self) -> tuple[VectorEnv, bool]:
        """The vector, and whether its constructor drew at random."""
        entry: Any = self.spec.entry_point
        kwargs = {key: x for key, x in self.kwargs.items() if key != "max_episode_steps"}
        return construct(partial(entry.make, **kwargs), self.construction_seed)

    def _make_wrapped(self) -> gym.Env:
        # deeprl checks what it relies on, and the checker's wrapper slows every step.
        options: dict[str, Any] = {"disable_env_checker": True} | self.kwargs
        options["max_episode_steps"] = self.time_limit or -1
        env = gym.make(self.spec, **options)
        if self.spec.id.startswith(specs.MINATAR_PREFIX):
            env = _FreshStart(env)
        return wrap(env, self._wrappings)


class _FreshStart(gym.Wrapper):
    """MinAtar carries the last action over a reset, and a sticky first step would repeat it.

    Without it, an episode follows from its seed and actions, so a run can resume exactly.
    """

    def reset(self, **options: Any) -> Any:
        inner: Any = self.unwrapped
        inner.game.last_action = 0
        return self.env.reset(**options)


class _DrawLastState(gym.Wrapper):
    """Draws an episode's last state, before the reset wipes it."""

    last_picture: Any = None

    def step(self, action: Any) -> Any:
        outcome = checked_step(self.env.step(action))
        if (outcome[2] or outcome[3]) and self.render_mode == "rgb_array":
            self.last_picture = np.array(self.env.render())
        return outcome
