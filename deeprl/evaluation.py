"""Scoring an agent: raw rewards, whole games, seeds that training never saw."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from deeprl.agents import Agent
from deeprl.envs import Envs
from deeprl.seeding import Random


@dataclass(frozen=True)
class Evaluation:
    returns: list[float]
    lengths: list[int]
    cap: int | None = None
    """The step at which episodes were stopped, if the environment has no time limit."""

    @property
    def mean(self) -> float:
        return float(np.mean(self.returns))

    @property
    def std(self) -> float:
        return float(np.std(self.returns))

    @property
    def capped(self) -> int:
        return self.lengths.count(self.cap) if self.cap else 0

    def __str__(self) -> str:
        text = f"{self.mean:.5g} ± {self.std:.3g} over {len(self.returns)} episodes"
        if self.capped:
            text += f", {self.capped} of them stopped at eval.max_steps={self.cap}"
        return text


def play(
    agent: Agent,
    envs: Envs,
    episodes: int,
    epsilon: float = 0.0,
    seed: int = 0,
    each_step: Callable[[], None] = lambda: None,
) -> tuple[list[float], list[int]]:
    """The returns and lengths of `episodes` ε-greedy episodes."""
    # Each slot owes a fixed number. Taking the first to finish would favour short episodes.
    slots = envs.task.num_envs
    owed = [len(range(slot, episodes, slots)) for slot in range(slots)]
    random = Random(seed)
    returns, lengths = [], []
    while any(owed):
        each_step()
        actions = epsilon_greedy(agent, envs, epsilon, random)
        for episode in envs.step(actions).finished:
            if owed[episode.slot]:
                owed[episode.slot] -= 1
                returns.append(episode.score)
                lengths.append(episode.length)
    return returns, lengths


def epsilon_greedy(agent: Agent, envs: Envs, epsilon: float, random: Random) -> np.ndarray:
    actions = agent.best_actions(envs.observation, envs.mask)
    for place in np.ndindex(actions.shape) if epsilon else ():
        if random.random() < epsilon:
            mask = envs.task.choices.exist[place[1:]] if envs.mask is None else envs.mask[place]
            actions[place] = random.choice(mask.nonzero()[0].tolist())
    return actions
