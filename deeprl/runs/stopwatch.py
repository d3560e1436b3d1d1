"""Training time."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter


class Stopwatch:
    def __init__(self) -> None:
        self._origin = perf_counter()

    def seconds(self) -> float:
        return perf_counter() - self._origin

    def add(self, seconds: float) -> None:
        self._origin -= seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        start = perf_counter()
        try:
            yield
        finally:
            self._origin += perf_counter() - start
