"""Putting observations into batches, and checking them on the way."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from deeprl.envs.checks import BadDataError, is_number
from deeprl.errors import NotFiniteError
from deeprl.spaces.observations import allocator, array_dtype, as_array, space_tree
from deeprl.trees import Tree, leaves, named_leaves, tree_map


class Observations:
    """Builds batches of observations, and refuses any that the space does not describe.

    Values beyond a Box's bounds pass, since many environments declare those loosely.
    """

    def __init__(self, space: spaces.Space, rows: int) -> None:
        layout = space_tree(space)
        self.new_batch = allocator(space, rows)
        self.put: Callable[[Tree, int, Any], None] = _writer(layout, "observation")
        """Copies one observation into a row of a batch."""
        self._flat = isinstance(layout, spaces.Space)
        self.copy = np.ndarray.copy if self._flat else partial(tree_map, np.ndarray.copy)
        self._batch_checked = [
            (place, name, leaf)
            for place, (name, leaf) in enumerate(named_leaves(layout, "observation").items())
            if array_dtype(leaf).kind == "f" or isinstance(leaf, spaces.MultiDiscrete)
        ]

    def check(self, batch: Tree) -> None:
        """The checks that cost less on a whole batch than on each row."""
        for place, name, leaf in self._batch_checked:
            rows = batch if self._flat else leaves(batch)[place]
            if rows.dtype.kind == "f":
                if np.count_nonzero(np.isfinite(rows)) < rows.size:
                    raise _not_finite(name)
            elif np.count_nonzero((rows < leaf.start) | (rows >= leaf.start + leaf.nvec)):
                raise _mismatch(leaf, name, "one is out of range")


def _writer(layout: Tree, name: str) -> Callable[[Tree, int, Any], None]:
    if isinstance(layout, spaces.Space):
        return _leaf_writer(layout, name)
    parts = layout.items() if isinstance(layout, dict) else enumerate(layout)
    writers = [(key, _writer(part, f"{name}.{key}")) for key, part in parts]
    length = None if isinstance(layout, dict) else len(layout)

    def put(batch: Tree, slot: int, value: Any) -> None:
        for key, write in writers:
            try:
                part = value[key]
            except (KeyError, IndexError, TypeError):
                raise BadDataError(
                    f"gave no {name}.{key}", "Return every part that observation_space declares."
                ) from None
            write(batch[key], slot, part)
        if length is not None and len(value) != length:
            raise _mismatch(f"a Tuple of {length} parts", name, f"one has {len(value)}")

    return put


def _leaf_writer(leaf: Any, name: str) -> Callable[[np.ndarray, int, Any], None]:
    if isinstance(leaf, spaces.Discrete):
        whole, first, stop = (int, np.integer), int(leaf.start), int(leaf.start) + int(leaf.n)

        def put_category(rows: np.ndarray, slot: int, value: Any) -> None:
            fits = isinstance(value, whole) and first <= value < stop
            rows[slot] = value if fits else _converted(leaf, name, value)

        return put_category

    shape, dtype, numbers = leaf.shape, array_dtype(leaf), map(np.dtype, "?bBhHiIlLqQefd")
    # Any number may stand for a float. Whole numbers must fit.
    lossless = {dtype, *(x for x in numbers if dtype.kind == "f" or np.can_cast(x, dtype))}

    def put_array(rows: np.ndarray, slot: int, value: Any) -> None:
        if type(value) is not np.ndarray or value.shape != shape or value.dtype not in lossless:
            value = _converted(leaf, name, value)
        rows[slot] = value

    return put_array


def _converted(leaf: Any, name: str, value: Any) -> np.ndarray:
    try:
        given = np.asarray(value)
        if given.shape != leaf.shape:
            raise ValueError(f"one has shape {given.shape}")
        if given.dtype.kind not in "biuf":
            other = next((x for x in given.ravel().tolist() if not is_number(x)), given.dtype)
            raise ValueError(f"one holds {other!r:.60}")
        if array_dtype(leaf).kind == "f":
            return given
        if np.isfinite(given).all():
            return as_array(leaf, given)
    except (TypeError, ValueError) as error:
        raise _mismatch(leaf, name, str(error)) from None
    raise _not_finite(name)


def _mismatch(declared: Any, name: str, problem: str) -> BadDataError:
    place = "" if name == "observation" else f" for {name}"
    return BadDataError(
        f"declares observations of {' '.join(str(declared).split())}{place}, but {problem}",
        "Return what observation_space declares, or correct that space.",
    )


def _not_finite(name: str) -> BadDataError:
    remedy = "Replace a missing reading with a number, such as the last good one."
    return BadDataError(f"gave a NaN or infinite {name}", remedy, NotFiniteError)
