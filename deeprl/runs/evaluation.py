"""Scoring an agent: raw rewards, whole games, seeds that training never saw."""

from collections.abc import Callable
from functools import partial

import numpy as np

from deeprl.agents import Agent
from deeprl.envs import Envs
from deeprl.seeding import Random, derive_seed
from deeprl.types import Episode


def play(
    agent: Agent,
    envs: Envs,
    episodes: int,
    epsilon: float = 0.0,
    seed: int = 0,
) -> tuple[list[float], list[int]]:
    """The returns and lengths of `episodes` ε-greedy episodes."""
    played = play_episodes(agent, envs, episodes, epsilon, seed)
    return [x.score for x in played], [x.length for x in played]


def play_episodes(
    agent: Agent,
    envs: Envs,
    episodes: int,
    epsilon: float,
    seed: int,
    each_step: Callable[[], None] = lambda: None,
) -> list[Episode]:
    # Each slot owes a fixed number. Taking the first to finish would favour short episodes.
    slots = envs.task.num_envs
    owed = [len(range(slot, episodes, slots)) for slot in range(slots)]
    random = Random(seed)
    played = []
    while any(owed):
        each_step()
        actions = epsilon_greedy(agent, envs, epsilon, random)
        for episode in envs.step(actions).finished:
            if owed[episode.slot]:
                owed[episode.slot] -= 1
                played.append(episode)
    return played


def evaluation_policy(agent: Agent, epsilon: float, seed: int) -> Callable[[Envs], np.ndarray]:
    """The function that chooses the actions of the evaluation with this seed."""
    random = Random(derive_seed(seed, "policy"))
    return partial(epsilon_greedy, agent, epsilon=epsilon, random=random)


def epsilon_greedy(agent: Agent, envs: Envs, epsilon: float, random: Random) -> np.ndarray:
    actions = agent.best_actions(envs.observation, envs.mask)
    for place in np.ndindex(actions.shape) if epsilon else ():
        if random.random() < epsilon:
            mask = envs.task.choices.exist[place[1:]] if envs.mask is None else envs.mask[place]
            actions[place] = random.choice(mask.nonzero()[0].tolist())
    return actions
