"""Choosing how the copies of an environment are stepped."""

from deeprl.envs.blueprint import Blueprint
from deeprl.envs.engines.base import Envs
from deeprl.envs.engines.copies import SerialEnvs
from deeprl.envs.engines.vector import VectorEnvs
from deeprl.envs.engines.workers import WorkerEnvs
from deeprl.errors import UserError


def open_envs(blueprint: Blueprint, num_envs: int, seed: int, workers: int = 0) -> Envs:
    if blueprint.vector_size is not None:
        if blueprint.wrappers or blueprint.frames > 1 or workers:
            raise UserError(
                "env.wrappers, env.frame_stack and env.workers cannot reach inside a VectorEnv. "
                "Build them into it, or pass a function that makes a single environment."
            )
        return VectorEnvs(blueprint, blueprint.vector_size, seed)
    if workers:
        return WorkerEnvs(blueprint, num_envs, seed, workers)
    return SerialEnvs(blueprint, num_envs, seed)
