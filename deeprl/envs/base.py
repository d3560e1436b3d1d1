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
    observation: Tree
    """What to act on next. It is replaced at each step, never changed in place."""
    mask: np.ndarray | None = None
    example: gym.Env | None = None
    """One of the environments, where they are Python objects. It is for reading only."""
    single_copy: str | None = None
    """Why no other copy of the environment may be open beside these, if none may."""
    steps: int

    @abstractmethod
    def send(self, actions: np.ndarray) -> None:
        """Start a step."""

    @abstractmethod
    def receive(self) -> Step:
        """Finish the step."""

    @abstractmethod
    def restart(self) -> None:
        """Begin a new episode in every slot."""

    @abstractmethod
    def state_dict(self) -> State: ...

    @abstractmethod
    def load_state_dict(self, state: State) -> bool:
        """Rebuild the episodes in progress. If they do not replay, start anew and return False."""

    @abstractmethod
    def close(self) -> None: ...

    def step(self, actions: np.ndarray) -> Step:
        self.send(actions)
        return self.receive()

    def released(
        self, on_restart: Callable[[], None] = lambda: None
    ) -> AbstractContextManager[None]:
        """A context in which another copy of the environment may be opened.

        `on_restart` is called at its end if the episodes in progress were lost to make room.
        """
        return nullcontext()
