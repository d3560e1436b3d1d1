"""What every agent offers."""

from abc import ABC, abstractmethod

import numpy as np

from deeprl.trees import Tree
from deeprl.types import State, Step


class Agent(ABC):
    """Observations come in batches, and actions count from zero.

    State is a tree of dicts and lists over tensors, arrays, rings and plain values.
    """

    @abstractmethod
    def act(self, observation: Tree, mask: np.ndarray | None) -> np.ndarray:
        """The actions to take in training, exploration included."""

    @abstractmethod
    def observe(self, step: Step) -> None:
        """See what came of them."""

    @abstractmethod
    def q_values(self, observation: Tree) -> np.ndarray:
        """Q(s, ·) in the units of the rewards observed. This must change nothing."""

    @abstractmethod
    def weights(self) -> State:
        """All that `q_values` depends on."""

    @abstractmethod
    def load_weights(self, weights: State) -> None: ...

    @abstractmethod
    def state_dict(self) -> State:
        """All that further training depends on."""

    @abstractmethod
    def load_state_dict(self, state: State) -> None: ...

    def update(self) -> None:
        """Learn from past steps, while the environments work on the next."""

    def cut_episodes(self) -> None:
        """The episodes in progress were lost, and the next step begins new ones."""

    def metrics(self) -> dict[str, float]:
        """Figures for TensorBoard."""
        return {}

    def replay_bytes(self) -> int:
        """The memory that stored experience will grow to."""
        return 0
