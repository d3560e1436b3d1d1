"""What every agent offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from torch import nn

from deeprl.errors import UserError
from deeprl.parts.attributes import is_storable, own_attributes, restore, state_of, stores_itself
from deeprl.spaces.actions import best_choices
from deeprl.trees import Tree
from deeprl.types import State, Step, Task


class Agent(ABC):
    """Observations come in batches, and actions count from zero.

    State is a tree of dicts and lists over tensors, arrays, rings and plain values.
    """

    on_policy = False
    """Whether its values are those of its own exploring policy, and not of the greedy one."""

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

    def parts(self) -> dict[str, Any]:
        """The components whose state a checkpoint must hold."""
        return {}

    def components(self) -> list[Any]:
        """Every object, at any depth, that a user may have written."""
        return [self, *self.parts().values()]

    def state_dict(self) -> State:
        """All that further training depends on."""
        state = {name: part.state_dict() for name, part in self.parts().items()}
        found = {i: state_of(owner, names) for i, owner, names in self._unlisted_state() if names}
        return state | ({"attributes": found} if found else {})

    def load_state_dict(self, state: State) -> None:
        for name, part in self.parts().items():
            part.load_state_dict(state[name])
        for i, attributes in state.get("attributes", {}).items():
            restore(self.components()[i], attributes)

    def best_actions(self, observation: Tree, mask: np.ndarray | None) -> np.ndarray:
        """The actions to take in evaluation and once loaded."""
        return best_choices(self.q_values(observation), mask)

    def update(self) -> None:
        """Learn from past steps, while the environments work on the next."""

    def cut_episodes(self) -> None:
        """The episodes in progress were lost, and the next step begins new ones."""

    def metrics(self) -> dict[str, float]:
        """Figures for TensorBoard."""
        return {}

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

    def _unlisted_state(self) -> Iterator[tuple[int, Any, list[str]]]:
        """The attributes of users' components that have no `state_dict` of their own."""
        components = self.components()
        listed = set(map(id, components)) - {id(None)}
        for i, owner in enumerate(components):
            attributes = {} if stores_itself(owner) else own_attributes(owner)
            # A part may hold any helper, but all that an agent holds must be kept.
            yield (
                i,
                owner,
                [
                    name
                    for name, value in attributes.items()
                    if id(value) not in listed and (owner is self or is_storable(value))
                ],
            )


def require_one_env(task: Task) -> None:
    if task.num_envs != 1:
        raise UserError("this agent learns step by step on one environment. Use env.num_envs=1.")
