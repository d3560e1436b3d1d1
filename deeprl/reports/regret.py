"""A bandit's regret: the expected reward lost by not always pulling the best arm."""

import gymnasium as gym
import numpy as np

from deeprl.types import State


class Regret:
    def __init__(self, action_means: np.ndarray) -> None:
        self._gaps = (action_means.max() - action_means).tolist()
        self._total, self._pulls, self._best_pulls = 0.0, 0, 0
        self.curve = [(0, 0.0)]

    @classmethod
    def of(cls, env: gym.Env | None) -> "Regret | None":
        """For an environment that tells its `action_means`."""
        means = getattr(env and env.unwrapped, "action_means", None)
        return None if means is None else cls(np.asarray(means))

    def add(self, actions: np.ndarray) -> None:
        for action in actions.tolist():
            self._total += self._gaps[action]
            self._best_pulls += self._gaps[action] == 0
            self._pulls += 1

    def mark(self, step: int) -> dict[str, float]:
        """Add a point to the curve, and return the figures to log."""
        best_share = self._best_pulls / max(self._pulls, 1)
        self._pulls = self._best_pulls = 0
        self.curve.append((step, self._total))
        return {"bandit/regret": self._total, "bandit/best_arm_share": best_share}

    def state_dict(self) -> State:
        return {"sums": [self._total, self._pulls, self._best_pulls], "curve": self.curve}

    def load_state_dict(self, state: State) -> None:
        self._total, self._pulls, self._best_pulls = state["sums"]
        self.curve = list(state["curve"])
