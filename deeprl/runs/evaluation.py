"""Scoring an agent: raw rewards, whole games, seeds that training never saw."""

from collections.abc import Callable
from contextlib import closing

import numpy as np

from deeprl.agents import Agent
from deeprl.config.settings import Settings
from deeprl.envs import Envs
from deeprl.envs.specs import find_spec, time_limit
from deeprl.policies import EpsilonGreedy
from deeprl.reports.scores import Evaluation
from deeprl.runs.assembly import open_envs
from deeprl.runs.global_random import seeded_globals
from deeprl.seeding import derive_seed
from deeprl.types import Episode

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
