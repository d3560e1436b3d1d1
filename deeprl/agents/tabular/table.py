"""A table that has rows only for the states that were met."""

from typing import Any

import numpy as np

from deeprl.agents.tabular.states import Key
from deeprl.types import State


class Table(dict[Key, list[Any]]):
    """`table[s][a]`. Lists, because an array costs more to index than an update does to compute."""

    def __init__(self, actions: int, initial: float) -> None:
        self.blank = [initial] * actions

    def __missing__(self, state: Key) -> list[Any]:
        row = self[state] = self.blank.copy()
        return row

    def rows(self, states: list[Key]) -> np.ndarray:
        """Looks states up without adding them."""
        return np.array([self.get(state, self.blank) for state in states])

    def state_dict(self) -> State:
        return {"states": np.array(list(self), np.int64), "rows": np.array(list(self.values()))}

    def load_state_dict(self, state: State) -> None:
        self.clear()
        self.update(zip(keys_from_array(state["states"]), state["rows"].tolist(), strict=True))


def keys_from_array(states: np.ndarray) -> list[Key]:
    return states.tolist() if states.ndim == 1 else list(map(tuple, states.tolist()))
