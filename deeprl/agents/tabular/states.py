"""Which row of a table an observation belongs to."""

from math import prod

import numpy as np
from gymnasium import spaces

from deeprl.errors import UnsupportedError
from deeprl.networks.calibration import Calibration, centre_and_spread, too_wide
from deeprl.spaces.observations import bounds, is_image, space_tree
from deeprl.trees import Tree, leaves, leaves_like
from deeprl.types import Limits, State

_MOST_DIMENSIONS = 16
_DEVIATIONS_PER_UNIT = 1.5
Key = int | tuple[int, ...]


class States:
    """Discrete values stand for themselves, and a Box is cut into `bins` cells a dimension."""

    def __init__(self, space: spaces.Space, bins: int, low: Limits, high: Limits) -> None:
        self._layout = space_tree(space)
        parts = leaves(self._layout)
        if any(map(is_image, parts)) or sum(prod(p.shape) for p in parts) > _MOST_DIMENSIONS:
            raise UnsupportedError(f"a table cannot hold the observations {space}.")
        self._grids = {
            i: Grid(part, bins, low, high)
            for i, part in enumerate(parts)
            if isinstance(part, spaces.Box)
        }
        self._plain = isinstance(space, spaces.Discrete)
        self.adapting = bool(self._grids)

    def keys(self, observation: Tree) -> list[Key]:
        if self._plain:
            return observation.tolist()
        columns = [
            (self._grids[i].cells(leaf) if i in self._grids else leaf.reshape(len(leaf), -1))
            for i, leaf in enumerate(leaves_like(self._layout, observation))
        ]
        return list(map(tuple, np.concatenate(columns, 1).tolist()))

    def observe(self, observation: Tree) -> None:
        parts = leaves_like(self._layout, observation)
        for i, grid in self._grids.items():
            grid.observe(parts[i])

    def state_dict(self) -> State:
        grids = {i: grid.state_dict() for i, grid in self._grids.items()}
        return {"adapting": self.adapting, "grids": grids}

    def load_state_dict(self, state: State) -> None:
        self.adapting = self.adapting and state["adapting"]
        for i, stored in state["grids"].items():
            self._grids[i].load_state_dict(stored)


class Grid:
    """Equal cells between a dimension's bounds, or without bounds in tanh((x − centre) / unit).

    The centre and unit change when they clearly do not fit what was seen. The cells then get new
    numbers, so the table starts afresh.
    """

    _latest_numbers: bytes
    _origin: np.ndarray
    _cells_per_unit: np.ndarray

    def __init__(self, box: spaces.Box, bins: int, low: Limits, high: Limits) -> None:
        self._least, self._most, self._bounded = bounds(box, low, high)
        self._bins, self._given = bins, low is not None or high is not None
        self._calibration = Calibration(len(self._least))
        self._arrange(~self._bounded, np.zeros_like(self._least), np.ones_like(self._least), 0)

    def cells(self, batch: np.ndarray) -> np.ndarray:
        # A step asks for each state three times: as the next one, to act, and to learn.
        if (numbers := batch.tobytes()) != self._latest_numbers:
            x = batch.reshape(len(batch), -1)
            x = np.where(self._squashed, np.tanh((x - self._centre) / self._unit), x)
            x = np.minimum(np.maximum((x - self._origin) * self._cells_per_unit, 0), self._bins - 1)
            self._latest_numbers, self._cells = numbers, x.astype(np.int64) + self._first_cell
        return self._cells

    def observe(self, batch: np.ndarray) -> None:
        if (rows := self._calibration.observe(batch)) is None or len(rows) < 64:
            return
        centre, deviation = centre_and_spread(rows)
        unit, settled = _DEVIATIONS_PER_UNIT * deviation, self._calibration.settled
        squashed = self._squashed
        if not (settled or self._given):
            squashed = ~self._bounded | too_wide(self._least, self._most, rows)
        slack = 10 if settled else 3
        misfit = (unit > slack * self._unit) | (slack * unit < self._unit)
        misfit |= abs(centre - self._centre) > slack / 4 * self._unit
        misfit = (misfit & squashed & (unit > 0)) | (squashed != self._squashed)
        if misfit.any():
            centre = np.where(misfit, centre, self._centre)
            unit = np.where(misfit & (unit > 0), unit, self._unit)
            self._arrange(squashed, centre, unit, self._first_cell + self._bins)

    def state_dict(self) -> State:
        arrangement = [self._squashed, self._centre, self._unit, self._first_cell]
        return {"arrangement": arrangement, "calibration": self._calibration.state_dict()}

    def load_state_dict(self, state: State) -> None:
        self._arrange(*state["arrangement"])
        self._calibration.load_state_dict(state["calibration"])

    def _arrange(
        self, squashed: np.ndarray, centre: np.ndarray, unit: np.ndarray, first_cell: int
    ) -> None:
        self._squashed, self._centre, self._unit = squashed, centre, unit
        self._first_cell, self._latest_numbers = first_cell, b""
        self._origin, end = np.where(squashed, -1, self._least), np.where(squashed, 1, self._most)
        self._cells_per_unit = self._bins / np.where(end > self._origin, end - self._origin, 1)
