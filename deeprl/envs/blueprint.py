"""How to make one copy of an environment that is not an Atari game."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import VectorEnv

from deeprl.envs import specs
from deeprl.envs.frame_stack import FrameStack
from deeprl.envs.masks import Masks
from deeprl.envs.randomness import OwnRandomness, construct
from deeprl.envs.wrappers import (
    DrawLastState,
    FreshStart,
    Wrapper,
    Wrapping,
    resolve_wrapper,
    wrap,
    wrapper_name,
)
from deeprl.types import Task


@dataclass(frozen=True)
class Blueprint:
    """The arguments of `make_envs` that describe one copy, and what is known of it so far."""

    id: str
    spec: EnvSpec
    kwargs: dict[str, Any]
    wrappers: Sequence[Wrapping]
    frame_stack: int
    time_limit: int | None
    well_behaved: bool
    """Whether all of it is library code that shares nothing and gives any mask at reset."""
    masks_known: bool
    """If this is false, a few trial steps must show whether the environment gives masks."""
    masks: Masks = "auto"
    action_bins: int | None = None
    construction_seed: int = 0
    draws_last_state: bool = False
    single_copy: str | None = None
    vector_size: int | None = None

    @classmethod
    def of(
        cls,
        id: str,
        kwargs: dict[str, Any],
        wrappers: Sequence[Wrapper] = (),
        frame_stack: int | None = None,
        **options: Any,
    ) -> "Blueprint":
        spec = specs.find_spec(id)
        specs.check_kwargs(spec, kwargs)
        plain = all(not callable(x) and wrapper_name(x).startswith("gymnasium.") for x in wrappers)
        well_behaved = plain and specs.is_from_library(spec)
        return cls(
            id,
            spec,
            kwargs,
            list(map(resolve_wrapper, wrappers)),
            frame_stack or 1,
            specs.time_limit(spec, kwargs),
            well_behaved,
            masks_known=well_behaved,
            **options,
        )

    @property
    def borrowed(self) -> bool:
        """Whether it is the caller's own VectorEnv, which can be neither made again nor closed."""
        return getattr(self.spec.entry_point, "borrowed", False)

    def task(self, observations: gym.Space, actions: gym.Space, num_envs: int) -> Task:
        return Task(observations, actions, num_envs, False, self.frame_stack, self.action_bins)

    def make(self) -> gym.Env:
        if module := self.id.rpartition(":")[0]:
            import_module(module)  # in a worker, for whatever else it registers
        env, drew = construct(self._make_wrapped, self.construction_seed)
        env = env if self.well_behaved else OwnRandomness(env, drew)
        env = DrawLastState(env) if self.draws_last_state else env
        return FrameStack(env, self.frame_stack) if self.frame_stack > 1 else env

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
            env = FreshStart(env)
        return wrap(env, self.wrappers)
