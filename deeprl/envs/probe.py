"""Trying an environment out, to learn what recipes and `make_envs` need to know of it."""

from typing import Any, Literal, NamedTuple

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from deeprl.envs import specs
from deeprl.envs.blueprint import Blueprint
from deeprl.envs.engines.base import Envs
from deeprl.envs.engines.dispatch import open_envs
from deeprl.envs.functions import IsVectorError
from deeprl.envs.single_copy import why_single
from deeprl.errors import UserError
from deeprl.spaces.observations import is_countable, is_image, space_tree
from deeprl.trees import leaves

SingleCopy = Literal["auto"] | bool


class Probe(NamedTuple):
    suite: str
    observation_bytes: int
    gamma: float | None = None
    """The discount, if the environment is an MDP that states one."""
    masked: bool = False
    single_copy: str | None = None
    """Why only one copy can be open at a time, if that is so."""
    vector_size: int | None = None
    """The number of slots, if it is a VectorEnv."""
    action_dimensions: int = 1

    def add_to(self, blueprint: Blueprint) -> None:
        """Leave the blueprint with nothing to find out."""
        blueprint.single_copy, blueprint.vector_size = self.single_copy, self.vector_size
        blueprint.masks_known = True
        if self.masked and blueprint.masks == "auto":
            blueprint.masks = "always"


# An environment that allows one copy cannot be tried out again while that one is open.
_probes: dict[str, tuple[EnvSpec, Probe]] = {}


def probe(
    id: str, kwargs: dict[str, Any], single_copy: SingleCopy = "auto", **shaping: Any
) -> Probe:
    """Try the environment out afresh. The arguments are those of `make_envs`."""
    spec = specs.find_spec(id)
    if specs.is_atari(spec, kwargs):
        options = {"img_height": 84, "img_width": 84} | specs.emulator_options(spec, kwargs)
        return Probe("atari", options["img_height"] * options["img_width"])
    with specs.start_failures_explained(spec, kwargs):
        return cached_probe(Blueprint(id, kwargs, **shaping), single_copy, afresh=True)


def cached_probe(blueprint: Blueprint, single_copy: SingleCopy, afresh: bool = False) -> Probe:
    key = repr((blueprint.id, blueprint.kwargs, blueprint.wrappers, blueprint.masks, single_copy))
    spec, found = _probes.get(key, (None, None))
    if afresh or found is None or spec is not blueprint.spec:
        try:
            found = _try_out(blueprint, single_copy)
        except IsVectorError as vector:
            (blueprint.vector_size,) = vector.args
            found = _try_out(blueprint, single_copy)
        _probes[key] = blueprint.spec, found
    return found


def has_process_each(num_envs: int, workers: int) -> bool:
    """Whether there are several copies, and no two of them share a process."""
    return workers >= num_envs > 1


def too_many_copies(num_envs: int, found: Probe) -> UserError:
    return UserError(
        f"env.num_envs={num_envs} is too many for this environment: {found.single_copy}. "
        f"Use env.num_envs=1. If a process of its own frees each copy, env.workers={num_envs} "
        "works too."
    )


def _try_out(blueprint: Blueprint, single_copy: SingleCopy) -> Probe:
    found: list[Probe] = []

    def open_one() -> Envs:
        envs = open_envs(blueprint, 1, seed=0)
        found.append(_describe(envs, blueprint.vector_size))
        found[0].add_to(blueprint)
        return envs

    reason = None
    if single_copy == "auto" and not blueprint.well_behaved and not blueprint.borrowed:
        reason = why_single(open_one)
    else:
        open_one().close()
    if single_copy is True:
        reason = "env.single_copy=true says so"
    elif blueprint.borrowed:
        reason = "it is one VectorEnv, which training and evaluation use in turn"
    return found[0]._replace(single_copy=reason)


def _describe(envs: Envs, vector_size: int | None) -> Probe:
    mdp = getattr(envs.example and envs.example.unwrapped, "mdp", None)
    return Probe(
        _suite(envs.task.observation_space),
        sum(leaf[0].nbytes for leaf in leaves(envs.observation)) // envs.task.frame_stack,
        getattr(mdp, "gamma", None),
        envs.task.masked,
        vector_size=vector_size,
        action_dimensions=len(envs.task.choices.names),
    )


def _suite(space: gym.Space) -> str:
    if any(map(is_image, leaves(space_tree(space)))):
        return "image" if is_image(space) else "mixed"
    return "discrete" if is_countable(space) else "vector"
