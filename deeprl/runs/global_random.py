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
    with ExitStack() as restore:
        # CUDA's are there only once a GPU is in use.
        for generator in torch.default_generator, *torch.cuda.default_generators:
            restore.callback(generator.set_state, generator.get_state())
            generator.manual_seed(seed)
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state(legacy=False))
        restore.callback(set_bit_generator, get_bit_generator())  # it may be of another kind
        random.seed(derive_seed(seed, "python"))
        set_bit_generator(np.random.MT19937(derive_seed(seed, "numpy")))
        yield


def global_state(device: str) -> State:
    name, key, *rest = np.random.get_state()
    return {
        "python": random.getstate(),
        "numpy": (name, np.asarray(key, np.int64), *rest),
        "torch": torch.get_rng_state(),
    } | ({} if device == "cpu" else {"cuda": torch.cuda.get_rng_state(device)})


def set_global_state(state: State, device: str) -> None:
    state = global_state(device) | state  # a CPU's run lacks CUDA's, and format 1 lacks more
    random.setstate(state["python"])
    np.random.set_state(state["numpy"])
    torch.set_rng_state(state["torch"])
    if device != "cpu":
        torch.cuda.set_rng_state(state["cuda"], device)
