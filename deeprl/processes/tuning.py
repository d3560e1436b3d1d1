"""Lasting changes to a process that belongs to deeprl: the command line's, or a worker's.

The Python interface never makes them, since its process belongs to the caller.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def tuned_process() -> Iterator[None]:
    """Tunes this process for good. Import the large libraries inside the block.

    All that exists by its end is hidden from the garbage collector. Otherwise that searches
    torch's objects again and again, which is a third of a short command.
    """
    # Once it has freed a block this large, glibc keeps smaller ones for reuse. Otherwise every
    # batch of images is paged in afresh.
    bytes(31 * 2**20)
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
