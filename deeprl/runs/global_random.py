"""The global generators of Python, NumPy and torch. deeprl's parts never draw from them, but a
user's may, as dropout does.
"""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from deeprl.seeding import derive_seed
from deeprl.types import State


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seeds the generators for the block, and afterwards puts them back as they were."""
    with torch.random.fork_rng(devices=[]), ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state(legacy=False))
        restore.callback(set_bit_generator, get_bit_generator())  # it may be of another kind
        random.seed(derive_seed(seed, "python"))
        set_bit_generator(np.random.MT19937(derive_seed(seed, "numpy")))
        torch.default_generator.manual_seed(seed)
        yield


def global_state() -> State:
    name, key, *rest = np.random.get_state()
    return {
        "python": random.getstate(),
        "numpy": (name, np.asarray(key, np.int64), *rest),
        "torch": torch.get_rng_state(),
    }


def set_global_state(state: State) -> None:
    state = global_state() | state  # format 1 stored only some of them
    random.setstate(state["python"])
    np.random.set_state(state["numpy"])
    torch.set_rng_state(state["torch"])
