"""Scoring an agent: raw rewards, whole games, and seeds or environments that training never saw."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import gymnasium as gym
import numpy as np

from deeprl.agents import Agent
from deeprl.config.settings import EnvSettings, Settings, Variant
from deeprl.envs import MDP_FILE_ID, Envs
from deeprl.envs.functions import PREFIX
from deeprl.envs.specs import find_spec, time_limit
from deeprl.errors import UserError
from deeprl.policies import EpsilonGreedy
from deeprl.reports.scores import Evaluation
from deeprl.runs.assembly import open_envs, task_of
from deeprl.runs.global_random import seeded_globals
from deeprl.seeding import derive_seed
from deeprl.spaces.observations import space_tree
from deeprl.trees import tree_map
from deeprl.types import Episode, Task

_MOST_SLOTS = 20


def score(
    agent: Agent, settings: Settings, seed: int, each_step: Callable[[], None] = lambda: None
) -> Evaluation:
    """Evaluate on new environments, so that training cannot notice."""
    env, episodes = settings.env, settings.eval.episodes
    cap = None if time_limit(find_spec(env.id), env.kwargs) else settings.eval.max_steps
    # A user's environment may be too heavy for more copies than training has.
    slots = min(episodes, _MOST_SLOTS, _MOST_SLOTS if settings.suite == "atari" else env.num_envs)
    # Nothing overlaps with an evaluation, so a single worker would gain nothing.
    workers = 0 if env.workers in (1, "auto") else env.workers
    options = {"workers": workers, "fallback_time_limit": cap, "fewer_if_needed": True}
    act = evaluation_policy(agent, settings.eval.epsilon, seed)
    with seeded_globals(seed), closing(open_envs(settings, slots, seed, **options)) as envs:
        return Evaluation.of(play_episodes(act, envs, episodes, each_step), cap)


def final_evaluation_seed(seed: int) -> int:
    return derive_seed(seed, "final evaluation")


def evaluation_policy(agent: Agent, epsilon: float, seed: int) -> Callable[[Envs], np.ndarray]:
    """The function that chooses the ε-greedy actions of the evaluation with this seed."""
    policy = EpsilonGreedy(epsilon, epsilon, seed=derive_seed(seed, "policy"))

    def act(envs: Envs) -> np.ndarray:
        best = agent.best_actions(envs.observation, envs.mask)
        if not epsilon:
            return best
        is_best = best[..., None] == np.arange(envs.task.choices.shape[-1])
        return policy(is_best.astype(float), envs.mask)

    return act


def play_episodes(
    act: Callable[[Envs], np.ndarray],
    envs: Envs,
    episodes: int,
    each_step: Callable[[], None] = lambda: None,
) -> list[Episode]:
    # Each slot owes a fixed number. Taking the first to finish would favour short episodes.
    slots = envs.task.num_envs
    owed = [len(range(slot, episodes, slots)) for slot in range(slots)]
    played = []
    while any(owed):
        each_step()
        for episode in envs.step(act(envs)).finished:
            if owed[episode.slot]:
                owed[episode.slot] -= 1
                played.append(episode)
    return played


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
