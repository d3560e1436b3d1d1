"""A fixed-size log of rows."""

from collections.abc import Iterator
from functools import cached_property
from typing import Protocol

import numpy as np
import torch

from deeprl.parts.transfers import write, zeros
from deeprl.trees import Tree, leaves, tree_map

_CHUNK_BYTES = 2**24


class Rows(Protocol):
    """A ring, or one that a checkpoint holds on disk."""

    def chunks(self) -> Iterator[tuple[int, Tree]]: ...


class Ring:
    """Holds the last `size` rows appended. Row number i lies at `data[i % size]`.

    Rows never change once written, so a checkpoint needs to store only the new ones.
    """

    def __init__(self, size: int, example: Tree = None, device: torch.device | str = "cpu") -> None:
        """`example` is a tree of arrays with the rows' shapes and dtypes after its first axis.

        Without one, the first rows that are appended serve as the example.
        """
        self.size, self.count, self.device = size, 0, torch.device(device)
        self._example = example

    @property
    def row_bytes(self) -> int:
        return 0 if self._example is None else sum(x[0].nbytes for x in leaves(self._example))

    @cached_property
    def data(self) -> Tree:
        # Allocated on first use: an agent that is loaded only to act never pays for it.
        def allocate(leaf: np.ndarray) -> torch.Tensor:
            return zeros((self.size, *leaf.shape[1:]), leaf.dtype, self.device)

        return tree_map(allocate, self._example)

    @cached_property
    def _columns(self) -> list:
        # NumPy writes a few rows several times faster than torch does.
        return [c.numpy() if self.device.type == "cpu" else c for c in leaves(self.data)]

    def append(self, rows: Tree) -> None:
        if self._example is None:
            self._example = tree_map(lambda leaf: np.array(leaf[:1]), rows)
        arrays = leaves(rows)
        added, start = len(arrays[0]), self.count % self.size
        fits = min(added, self.size - start)
        for column, array in zip(self._columns, arrays, strict=True):
            write(column[start : start + fits], array[:fits])
            if fits < added:
                write(column[: added - fits], array[fits:])
        self.count += added

    def chunks(self, start: int = 0) -> Iterator[tuple[int, Tree]]:
        """The rows held from number `start` on, a few megabytes at a time, each with its number."""
        length = max(1, _CHUNK_BYTES // (self.row_bytes or 1))
        first = max(start, self.count - self.size)
        while first < self.count:
            place = first % self.size
            rows = min(length, self.count - first, self.size - place)
            yield first, self._read(slice(place, place + rows))
            first += rows

    def take(self, places: torch.Tensor, name: str | None = None) -> Tree:
        """The rows at these places: all of their fields, or the named one."""
        columns = self.data if name is None else self.data[name]
        return tree_map(lambda column: column.index_select(0, places), columns)

    def load(self, source: Rows) -> None:
        self.count = 0
        for first, rows in source.chunks():
            self.count = first
            self.append(rows)

    def _read(self, places: slice) -> Tree:
        return tree_map(lambda column: column[places].cpu().numpy(), self.data)
