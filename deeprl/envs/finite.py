"""Environments that sample a finite MDP."""

from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from deeprl.planning import MDP, read_mdp


class MDPEnv(gym.Env[int, int]):
    """An `MDP` as a Gymnasium environment.

    Observations and actions are numbers. If some action is not allowed, `info` has a mask.
    """

    def __init__(self, mdp: MDP) -> None:
        self.mdp = mdp
        self.observation_space: Any = gym.spaces.Discrete(len(mdp.states))
        self.action_space: Any = gym.spaces.Discrete(mdp.choices)
        self._masked = len(mdp.pair_state) < mdp.choices * np.count_nonzero(~mdp.ends)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = self.mdp.draw_start(self.np_random.random())
        return self.state, self._info()

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        mdp = self.mdp
        pair = mdp.find_pair(self.state, action)
        outcome, stop = mdp.first[pair : pair + 2].tolist()
        draw = self.np_random.random()
        while outcome < stop - 1 and (draw := draw - mdp.probability.item(outcome)) >= 0:
            outcome += 1
        self.state = mdp.successor.item(outcome)
        return self.state, mdp.reward.item(outcome), mdp.terminal.item(outcome), False, self._info()

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.mdp.mask(self.state)} if self._masked else {}


def from_file(path: str, numbered_by_name: bool = False) -> MDPEnv:
    mdp = read_mdp(path)
    return MDPEnv(replace(mdp, numbered_by_name=True) if numbered_by_name else mdp)
