"""Trying an agent on an environment that it was not trained on."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium as gym

from deeprl.config.settings import EnvSettings, Settings, Variant
from deeprl.envs import MDP_FILE_ID
from deeprl.envs.functions import PREFIX
from deeprl.errors import UserError
from deeprl.runs.assembly import task_of
from deeprl.spaces.observations import space_tree
from deeprl.trees import tree_map
from deeprl.types import Task


def held_out_task(settings: Settings) -> Task | None:
    """Opens the held-out environment, if there is one, so that a slip shows before training."""
    if settings.eval.env == Variant():
        return None
    env = settings.for_evaluation().env
    if settings.eval.env.id and env.id.startswith(PREFIX) and env.id not in gym.registry:
        raise UserError(
            "This run's held-out environment came from a function. "
            "Pass that again in Python, as eval_env=..."
        )
    try:
        return task_of(settings.for_evaluation())
    except UserError as error:
        raise UserError(f"eval.env: {error}") from None


def check_fit(trained: Task, other: Task, name: str) -> None:
    for what, own, its, fits in (
        ("observations", trained.observation_space, other.observation_space, _same_form),
        ("actions", trained.action_space, other.action_space, lambda a, b: a == b),
    ):
        if not fits(own, its):
            raise UserError(
                f"The agent cannot be evaluated on {name}, whose {what} are {its} and not {own}. "
                "Choose an environment with the same spaces."
            )


def check_numbering(trained: EnvSettings, other: EnvSettings) -> None:
    """An MDP file numbers its states and actions in the order in which it names them."""
    if trained.id == other.id == MDP_FILE_ID:
        from deeprl.planning import read_mdp  # SciPy is slow to import

        own, its = (read_mdp(env.shaping["kwargs"]["path"]) for env in (trained, other))
        if (list(own.states), list(own.actions)) != (list(its.states), list(its.actions)):
            raise UserError(
                f"The agent cannot be evaluated on {other.kwargs['path']}. It must name the same "
                f"states and actions as {trained.kwargs['path']}, in the same order."
            )


@contextmanager
def functions_forgotten(keep_new: bool = False) -> Iterator[None]:
    """Afterwards, the id of each function that makes environments means what it meant before."""
    before = {id: spec for id, spec in gym.registry.items() if id.startswith(PREFIX)}
    try:
        yield
    finally:
        for id in [] if keep_new else [id for id in gym.registry if id.startswith(PREFIX)]:
            del gym.registry[id]
        gym.registry.update(before)


def _same_form(one: gym.Space, other: gym.Space) -> bool:
    """A Box may have other bounds, as a variant's sensors often do."""

    def form(space: gym.Space) -> Any:
        if isinstance(space, gym.spaces.Box):
            return space.shape, space.dtype is not None and space.dtype.kind
        return space

    return tree_map(form, space_tree(one)) == tree_map(form, space_tree(other))
