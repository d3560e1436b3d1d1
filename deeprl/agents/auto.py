"""A base for new kinds of agent, which finds their state by itself."""

import inspect
from collections import deque

from deeprl.agents.base import Agent
from deeprl.parts.attributes import GENERATORS, own_attributes, restore, state_of
from deeprl.types import State


class AutoAgent(Agent):
    """The base class for a new kind of agent.

    Write `act`, `observe` and `q_values`, and keep all else in attributes.

    An attribute may have a `state_dict`, be a random generator, a set or a deque, or be numbers,
    arrays and tensors, alone or in plain lists, tuples and dicts. Checkpoints hold them all.
    """

    def state_dict(self) -> State:
        return {name: state_of(self, name) for name in own_attributes(self)}

    def load_state_dict(self, state: State) -> None:
        AutoAgent.load_weights(self, state)

    def weights(self) -> State:
        """All but optimisers, generators, deques, and numbers that the constructor was given."""
        given = inspect.signature(type(self)).parameters
        names = [
            name
            for name, value in own_attributes(self).items()
            if not (isinstance(value, (*GENERATORS, deque)) or hasattr(value, "param_groups"))
            and not (name in given and isinstance(value, int | float))
        ]
        return {name: state_of(self, name) for name in names}

    def load_weights(self, weights: State) -> None:
        for name, stored in weights.items():
            restore(self, name, stored)
