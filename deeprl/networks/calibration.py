"""Where observations usually lie, whatever a glitch or one phase of the run says."""

import numpy as np

from deeprl.types import State

_WARM_UP = 1024
_NUMBERS_KEPT, _FEWEST_ROWS, _MOST_ROWS = 2**17, 32, 2048
_BLOCK = 32
_GLITCH = 100.0
_SLACK = 1.5
_WIDEST_BOUNDS = 300.0


class Calibration:
    """A sample of the observations so far, in order and spread evenly over the run.

    It keeps one in every `stride`. When full, it drops half and doubles the stride.
    """

    def __init__(self, numbers: int) -> None:
        fitting = _power_of_two(max(_NUMBERS_KEPT // numbers, 1))
        self._size = min(max(fitting, _FEWEST_ROWS), _MOST_ROWS)
        self._rows: list[np.ndarray] = []
        self._stride, self._seen, self._next = 1, 0, 0
        self.settled = False
        """Whether the first thousand observations are over."""

    def observe(self, batch: np.ndarray) -> np.ndarray | None:
        """Returns the sample, a row for each observation, if it is time for a new estimate."""
        self.settled, due = self.settled or self._seen >= _WARM_UP, False
        while (place := self._next - self._seen) < len(batch):
            self._rows.append(batch[place].flatten())
            kept = len(self._rows)
            due |= kept % min(_power_of_two(kept), self._size // 16) == 0
            if kept == self._size:
                self._rows = [self._rows[i + _jitter(i, 2)] for i in range(0, kept, 2)]
                self._stride *= 2
            start = len(self._rows) * self._stride
            self._next = start + _jitter(start, self._stride)
        self._seen += len(batch)
        if due and (2 * len(self._rows) >= self._size or not self.settled):
            return np.array(self._rows, np.float64)
        return None

    def state_dict(self) -> State:
        place = [self._stride, self._seen, self._next]
        return {"rows": np.array(self._rows), "place": place, "settled": self.settled}

    def load_state_dict(self, state: State) -> None:
        self._rows, self.settled = list(np.array(state["rows"])), state["settled"]
        self._stride, self._seen, self._next = state["place"]


def followed(
    centre: np.ndarray, spread: np.ndarray, rows: np.ndarray, settled: bool
) -> tuple[np.ndarray, np.ndarray]:
    """`centre` and `spread`, moved to those of `rows`: once `settled`, only to within reach."""
    new_centre, new_spread = centre_and_spread(rows)
    new_spread = np.where(new_spread > 0, new_spread, spread)
    if not settled:
        return new_centre, new_spread
    reach = (_SLACK - 1) * new_spread
    return (
        centre.clip(new_centre - reach, new_centre + reach),
        spread.clip(new_spread / _SLACK, new_spread * _SLACK),
    )


def too_wide(low: np.ndarray, high: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Where declared bounds are so generous that all observations would look alike."""
    _, spread = centre_and_spread(rows)
    return (len(rows) >= _WARM_UP / 2) & (spread > 0) & (high - low > _WIDEST_BOUNDS * spread)


def centre_and_spread(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """About the mean and standard deviation of each column. A constant has the spread 0.

    Both are medians over blocks of successive rows, so what happens in a minority of blocks does
    not count. Within a block, a few readings far beyond all the others are left out.
    """
    length = min(_BLOCK, max(len(rows) // 8, 2), len(rows))
    blocks = rows[len(rows) % length :].reshape(-1, length, rows.shape[1])
    middle = np.sort(blocks, 1)[:, length // 2]
    offsets = blocks - middle[:, None]
    usual = np.sort(abs(offsets), 1)[:, [length - 1 - length // 6]]
    kept = (abs(offsets) <= _GLITCH * usual) | (usual == 0)

    centre = np.median(middle + offsets.mean(1, where=kept), 0)
    with np.errstate(over="ignore"):
        spreads = np.sqrt(np.square(blocks - centre).mean(1, where=kept))
    return centre, nonzero_median(spreads)


def nonzero_median(sizes: np.ndarray) -> np.ndarray:
    """Along the first axis, so that a signal which is mostly absent still gets its size."""
    zeros = (sizes == 0).sum(0, keepdims=True)
    place = np.minimum(zeros + (len(sizes) - zeros) // 2, len(sizes) - 1)
    return np.take_along_axis(np.sort(sizes, 0), place, 0)[0]


def _power_of_two(most: int) -> int:
    return 1 << most.bit_length() - 1


def _jitter(number: int, bound: int) -> int:
    """Scrambled, since a regular stride could fall in step with the episodes."""
    mixed = (number + 1) * 0x9E3779B97F4A7C15 % 2**64
    return ((mixed ^ mixed >> 31) * 0xBF58476D1CE4E5B9 % 2**64 >> 20) % bound
