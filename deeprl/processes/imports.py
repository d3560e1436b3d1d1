"""Importing large libraries quickly, in a process that is deeprl's own."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Hides all that exists by the end of the block from the garbage collector, for good.

    Otherwise it searches torch's objects again and again, which is a third of a short command.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
