"""The contract of parallel environments."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import gymnasium as gym
import numpy as np

from deeprl.trees import Tree
from deeprl.types import State, Step, Task


class Envs(ABC):
    """Parallel environments, one per slot, that start a new episode as soon as one ends.

    A step that raises changes nothing here: `steps` and `state_dict` still describe the last step
    that was returned.
    """

    task: Task
    """The spaces and the number of slots, from which an agent is built."""
    observation: Tree
    """What to act on next. It is replaced at each step, never changed in place."""
    mask: np.ndarray | None = None
    """Which actions each slot allows next, or None if all actions are always allowed."""
    example: gym.Env | None = None
    """One of the environments, where they are Python objects. It is for reading only."""
    single_copy: str | None = None
    """Why no other copy of the environment may be open beside these, if none may."""
    steps: int
    """The number of steps taken so far, summed over the slots."""

    @abstractmethod
    def send(self, actions: np.ndarray) -> None:
        """Start a step with one action for each slot. Workers take it in the background."""

    @abstractmethod
    def receive(self) -> Step:
        """Wait for the step that `send` started, and return it."""

    @abstractmethod
    def restart(self) -> None:
        """Begin a new episode in every slot."""

    @abstractmethod
    def state_dict(self) -> State:
        """What `load_state_dict` needs to rebuild the episodes in progress."""

    @abstractmethod
    def load_state_dict(self, state: State) -> bool:
        """Rebuild the episodes in progress. If that fails, start new ones and return False."""

    @abstractmethod
    def close(self) -> None:
        """Close the environments and end their worker processes."""

    def step(self, actions: np.ndarray) -> Step:
        """Take one action in each slot, and return the transitions."""
        self.send(actions)
        return self.receive()

    def released(
        self, on_restart: Callable[[], None] = lambda: None
    ) -> AbstractContextManager[None]:
        """A context in which another copy of the environment may be opened.

        `on_restart` is called at its end if the episodes in progress were lost to make room.
        """
        return nullcontext()
