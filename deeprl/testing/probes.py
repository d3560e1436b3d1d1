"""Tiny environments in which one fault shows at a time."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

_GLITCH_EPISODE = 20


class Probe(NamedTuple):
    table: dict[int, dict[int, tuple[int, float, bool]]]
    """For each state and allowed action: the next state, the reward, and whether it ends."""
    starts: list[int]
    time_limit: int
    best: dict[int, int]
    """The right action in each state."""
    advice: str
    glitch: float = 0.0
    """What each sensor reads, in one early episode."""


PROBES = {
    "observations": Probe(
        {0: {0: (0, 1, True), 1: (0, 0, True)}, 1: {0: (0, 0, True), 1: (0, 1, True)}},
        starts=[0, 1],
        time_limit=1,
        best={0: 0, 1: 1},
        advice="Naming the observed state pays 1 at once. Pair each reward with its own "
        "observation and action.",
    ),
    "delayed reward": Probe(
        {0: {0: (0, 0.2, True), 1: (1, 0, False)}, 1: {0: (0, 1, True), 1: (0, 0, True)}},
        starts=[0],
        time_limit=2,
        best={0: 1, 1: 0},
        advice="Waiting one step pays 1, and not waiting 0.2. Carry value back to earlier steps.",
    ),
    "truncation": Probe(
        {0: {0: (0, 2, True), 1: (0, 1, False)}, 1: {0: (1, 1, False), 1: (1, 2, True)}},
        starts=[0, 1],
        time_limit=1,
        best={0: 1, 1: 0},
        advice="Stopping pays 2. Going on pays 1 for ever, though a time limit cuts it short. "
        "When step.truncated, bootstrap from step.next_observation.",
    ),
    "termination": Probe(
        {0: {0: (0, 1, True), 1: (0, 0.8, False)}, 1: {0: (1, 0.8, False), 1: (1, 1, True)}},
        starts=[0, 1],
        time_limit=10,
        best={0: 1, 1: 0},
        advice="Stopping pays 1, and going on 0.8 for ever. When step.terminated, nothing follows.",
    ),
    "trap": Probe(
        {
            0: {0: (0, 1, True), 1: (1, 0, False)},
            1: {0: (0, -100, True), 1: (0, 5, True)},
        },
        starts=[0, 1, 1],
        time_limit=2,
        best={0: 1, 1: 1},
        advice="Stopping pays 1. Going on pays 5, unless the next action falls into a trap that "
        "costs 100. Do not charge the greedy policy for falls while exploring, least of all for "
        "those of long ago. An agent that is meant to, as SARSA is, sets on_policy = True.",
    ),
    "outlier": Probe(
        {0: {0: (0, 1, True), 1: (0, 0, True)}, 1: {0: (0, 0, True), 1: (0, 1, True)}},
        starts=[0, 1],
        time_limit=1,
        best={0: 0, 1: 1},
        advice="Naming the observed state pays 1, but one reading of each sensor was 65,535. Do "
        "not scale observations by their extremes, or by a plain variance.",
        glitch=65_535.0,
    ),
    "masks": Probe(
        {0: {0: (1, 0, False), 1: (1, 1, False)}, 1: {0: (0, 0, True)}},
        starts=[0],
        time_limit=2,
        best={0: 1, 1: 0},
        advice="Never take an action whose mask is False, not even to explore.",
    ),
}


class MaskedActionError(Exception):
    pass


class ProbeEnv(gym.Env):
    """Two states and two actions. It shows a state as a one-hot vector, or as its number."""

    def __init__(self, probe: str, vector: bool = True) -> None:
        self._probe, self._vector = PROBES[probe], vector
        self._episodes, high = 0, np.inf if self._probe.glitch else 1
        self.action_space: Any = gym.spaces.Discrete(2)
        self.observation_space: Any = (
            gym.spaces.Box(0, high, (2,)) if vector else gym.spaces.Discrete(len(self._probe.table))
        )
        # The toy-text form of the model, for planners.
        table, starts = self._probe.table, self._probe.starts
        self.P = {s: {a: [(1.0, *move)] for a, move in table[s].items()} for s in table}
        self.initial_state_distrib = [starts.count(state) / len(starts) for state in table]
        self._masked = any(len(moves) < 2 for moves in table.values())

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._state = self._probe.starts[self.np_random.integers(len(self._probe.starts))]
        observation, info = self.show(self._state)
        self._episodes += 1
        if self._episodes == _GLITCH_EPISODE and self._probe.glitch and self._vector:
            observation[:] = self._probe.glitch
        return observation, info

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if action not in self._probe.table[self._state]:
            raise MaskedActionError
        self._state, reward, terminated = self._probe.table[self._state][action]
        observation, info = self.show(self._state)
        return observation, reward, terminated, False, info

    def show(self, state: int) -> tuple[Any, dict[str, Any]]:
        observation = np.array([state == 0, state == 1], np.float32) if self._vector else state
        mask = [action in self._probe.table[state] for action in range(2)]
        return observation, {"action_mask": mask} if self._masked else {}


ID = "deeprl/Probe-v0"
gym.register(ID, f"{__name__}:ProbeEnv")
