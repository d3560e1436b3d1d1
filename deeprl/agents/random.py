"""The baseline that learns nothing."""

import numpy as np

from deeprl.agents.base import Agent
from deeprl.policies import Greedy
from deeprl.trees import Tree, leaves
from deeprl.types import State, Step, Task


class RandomAgent(Agent):
    """Takes a random allowed action, in evaluation too. All its Q-values are 0."""

    checkpointed = ("_policy",)

    def __init__(self, task: Task, seed: int = 0) -> None:
        self._shape, self._policy = task.choices.shape, Greedy(seed)

    def act(self, observation: Tree, mask: np.ndarray | None) -> np.ndarray:
        return self._policy(self.q_values(observation), mask)

    def best_actions(self, observation: Tree, mask: np.ndarray | None) -> np.ndarray:
        return self.act(observation, mask)

    def observe(self, step: Step) -> None:
        pass

    def q_values(self, observation: Tree) -> np.ndarray:
        return np.zeros((len(leaves(observation)[0]), *self._shape))

    def weights(self) -> State:
        return {}

    def load_weights(self, weights: State) -> None:
        pass
