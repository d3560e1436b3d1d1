"""Trying an environment out, to learn what presets and `make_envs` need to know of it."""

from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import gymnasium as gym

from deeprl.envs.base import Envs
from deeprl.envs.builder import Recipe
from deeprl.envs.functions import IsVectorError
from deeprl.envs.single_copy import why_single
from deeprl.spaces import is_countable, is_image, space_tree
from deeprl.trees import leaves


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


def survey(recipe: Recipe, try_two_copies: bool) -> Probe:
    try:
        return _survey(recipe, try_two_copies)
    except IsVectorError as vector:
        recipe = replace(recipe, vector_size=vector.num_envs)
    if getattr(recipe.spec.entry_point, "borrowed", False):
        reason = "it is one VectorEnv, which training and evaluation use in turn"
        return _survey(recipe, False)._replace(single_copy=reason)
    return _survey(recipe, try_two_copies)


def informed(recipe: Recipe, found: Probe) -> Recipe:
    """The recipe with nothing left to find out."""
    masks = "always" if found.masked and recipe.masks == "auto" else recipe.masks
    facts = {"single_copy": found.single_copy, "vector_size": found.vector_size}
    return replace(recipe, masks=masks, look_ahead=False, **facts)  # type: ignore[arg-type]


def _survey(recipe: Recipe, try_two_copies: bool) -> Probe:
    found: list[Probe] = []

    def open_one() -> Envs:
        envs = (informed(recipe, found[0]) if found else recipe).many(1, seed=0)
        found.append(_described(envs, recipe.vector_size))
        return envs

    if not try_two_copies:
        with closing(open_one()):
            return found[0]
    reason = why_single(open_one)
    return found[0]._replace(single_copy=reason)


def _described(envs: Envs, vector_size: int | None) -> Probe:
    mdp = getattr(envs.example and envs.example.unwrapped, "mdp", None)
    return Probe(
        _suite(envs.task.observation_space),
        sum(leaf[0].nbytes for leaf in leaves(envs.observation)) // envs.task.frame_stack,
        getattr(mdp, "gamma", None),
        envs.task.masked,
        vector_size=vector_size,
    )


def _suite(space: gym.Space) -> str:
    if any(map(is_image, leaves(space_tree(space)))):
        return "image" if is_image(space) else "mixed"
    return "discrete" if is_countable(space) else "vector"
