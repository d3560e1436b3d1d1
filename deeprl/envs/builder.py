"""How to make an environment that is not an Atari game, as one copy or as many."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from deeprl.envs import minatar
from deeprl.envs.base import Envs
from deeprl.envs.masks import Masks
from deeprl.envs.randomness import OwnRandomness, constructed
from deeprl.envs.serial import SerialEnvs
from deeprl.envs.vector import VectorEnvs
from deeprl.envs.workers import WorkerEnvs
from deeprl.envs.wrappers import Camera, FrameStack, Wrapping, wrap
from deeprl.errors import UserError


@dataclass(frozen=True)
class Recipe:
    id: str
    spec: EnvSpec
    kwargs: dict[str, Any]
    wrappers: Sequence[Wrapping]
    frame_stack: int
    action_bins: int | None
    masks: Masks
    time_limit: int | None
    construction_seed: int
    well_behaved: bool
    """Whether all of it is library code that shares nothing and gives any mask at reset."""
    camera: bool = False
    look_ahead: bool = True
    """Whether masks may yet be found by taking a few steps."""
    single_copy: str | None = None
    vector_size: int | None = None

    def one(self) -> gym.Env:
        if module := self.id.rpartition(":")[0]:
            import_module(module)  # in a worker, for whatever else it registers
        env, drew = constructed(self._wrapped, self.construction_seed)
        env = env if self.well_behaved else OwnRandomness(env, drew)
        env = Camera(env) if self.camera else env
        return FrameStack(env, self.frame_stack) if self.frame_stack > 1 else env

    def many(self, num_envs: int, seed: int, workers: int = 0) -> Envs:
        options: dict[str, Any] = {
            "action_bins": self.action_bins,
            "masks": self.masks,
            "look_ahead": self.look_ahead and not self.well_behaved,
            "single_copy": self.single_copy,
        }
        if self.vector_size is not None:
            return self._vector(self.vector_size, seed, workers, options)
        if workers:
            options["frame_stack"] = self.frame_stack
            return WorkerEnvs(self.one, num_envs, seed, workers, **options)
        return SerialEnvs(self.one, num_envs, seed, self.frame_stack, **options)

    def _wrapped(self) -> gym.Env:
        # deeprl checks what it relies on, and the checker's wrapper slows every step.
        options: dict[str, Any] = {"disable_env_checker": True} | self.kwargs
        options["max_episode_steps"] = self.time_limit or -1
        env = gym.make(self.spec, **options)
        if self.spec.id.startswith(minatar.PREFIX):
            env = minatar.FreshStart(env)
        return wrap(env, self.wrappers)

    def _vector(self, size: int, seed: int, workers: int, options: dict[str, Any]) -> Envs:
        if self.wrappers or self.frame_stack > 1 or workers:
            raise UserError(
                "env.wrappers, env.frame_stack and env.workers cannot reach inside a VectorEnv. "
                "Build them into it, or pass a function that makes a single environment."
            )
        entry: Any = self.spec.entry_point
        kwargs = {key: x for key, x in self.kwargs.items() if key != "max_episode_steps"}
        return VectorEnvs(
            partial(entry.make, **kwargs),
            size,
            seed,
            time_limit=self.time_limit,
            construction_seed=self.construction_seed,
            borrowed=entry.borrowed,
            **options,
        )
