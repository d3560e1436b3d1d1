"""What every agent offers."""

from abc import ABC, abstractmethod

import numpy as np
from torch import nn

from deeprl.errors import UserError
from deeprl.parts import Part, all_metrics
from deeprl.spaces.actions import masked
from deeprl.trees import Tree
from deeprl.types import State, Step, Task


class Agent(Part, ABC):
    """What the training loop drives. Observations come in batches, and actions count from zero."""

    _keeps_everything = True

    on_policy = False
    """Whether its values are those of its own exploring policy, and not of the greedy one."""

    @abstractmethod
    def act(self, observation: Tree, mask: np.ndarray | None) -> np.ndarray:
        """The actions to take in training, exploration included."""

    @abstractmethod
    def observe(self, step: Step) -> None:
        """Receive the result of the actions that `act` chose."""

    @abstractmethod
    def q_values(self, observation: Tree) -> np.ndarray:
        """Q(s, ·) in the units of the rewards observed. This must change nothing."""

    @abstractmethod
    def weights(self) -> State:
        """All that `q_values` depends on."""

    @abstractmethod
    def load_weights(self, weights: State) -> None:
        """Load what `weights` returned."""

    def best_actions(self, observation: Tree, mask: np.ndarray | None) -> np.ndarray:
        """The actions to take in evaluation and once loaded."""
        return masked(self.q_values(observation), mask).argmax(-1)

    def update(self) -> None:
        """Learn from past steps, while the environments work on the next."""

    def cut_episodes(self) -> None:
        """The episodes in progress were lost, and the next step begins new ones."""

    def metrics(self) -> dict[str, float]:
        """Figures for TensorBoard: by default, those of all its parts."""
        return all_metrics(self)

    def as_module(self) -> nn.Module | None:
        """`q_values` as a torch module, for export. None if there is no such thing."""
        return None

    def notes(self) -> list[str]:
        """What the user should know about how training goes. Each is printed once."""
        return []

    def replay_bytes(self) -> int:
        """The memory that stored experience will grow to."""
        return 0

    def working_bytes(self) -> int:
        """The further memory that an update takes."""
        return 0


def require_one_env(task: Task) -> None:
    if task.num_envs != 1:
        raise UserError("this agent learns step by step on one environment. Use env.num_envs=1.")
