"""Scoring an agent: raw rewards, whole games, seeds that training never saw."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite

import numpy as np

from deeprl.agents import Agent
from deeprl.envs import Envs
from deeprl.parts.seeding import Random
from deeprl.types import Episode


class Means:
    """The mean of each key's finite values, over the mappings that have one."""

    def __init__(self) -> None:
        self.sums: dict[str, tuple[float, int]] = {}

    def add(self, figures: Mapping[str, float]) -> None:
        for key, value in figures.items():
            if isfinite(value):
                total, count = self.sums.get(key, (0.0, 0))
                self.sums[key] = total + value, count + 1

    def values(self) -> dict[str, float]:
        return {key: total / count for key, (total, count) in self.sums.items()}


@dataclass(frozen=True)
class Evaluation:
    returns: list[float]
    lengths: list[int]
    cap: int | None = None
    """The step at which episodes were stopped, if the environment has no time limit."""
    info: dict[str, float] = field(default_factory=dict)
    """The mean of each number or boolean in the episodes' last infos."""

    @classmethod
    def of(cls, episodes: Sequence[Episode], cap: int | None = None) -> "Evaluation":
        info = Means()
        for episode in episodes:
            info.add(episode.info)
        return cls([x.score for x in episodes], [x.length for x in episodes], cap, info.values())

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
        figures = ", ".join(f"{key} {value:.4g}" for key, value in self.info.items())
        return f"{text}; info: {figures}" if figures else text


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


def epsilon_greedy(agent: Agent, envs: Envs, epsilon: float, random: Random) -> np.ndarray:
    actions = agent.best_actions(envs.observation, envs.mask)
    for place in np.ndindex(actions.shape) if epsilon else ():
        if random.random() < epsilon:
            mask = envs.task.choices.exist[place[1:]] if envs.mask is None else envs.mask[place]
            actions[place] = random.choice(mask.nonzero()[0].tolist())
    return actions
