"""Random streams of its own for each copy of an environment, whatever it draws from.

Many environments draw from `random` or `np.random`, which they share with each other and with the
caller. Their state is swapped around every call into the environment. The documented way to do so
takes 200 µs, ten times a training step, so the few bytes of state are copied in place instead.
"""

import _random
import copy
import ctypes
import gc
import os
import random
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from deeprl.envs.masks import METHOD
from deeprl.seeding import derive_seed

T = TypeVar("T")
_GENERATORS = np.random.BitGenerator, random.Random


def _fields(instance: object, kind: type) -> memoryview:
    """The bytes of an object of a built-in type, after Python's own header."""
    size = kind.__basicsize__ - object.__basicsize__
    array = (ctypes.c_ubyte * size).from_address(id(instance) + object.__basicsize__)
    return memoryview(array).cast("B")


def _spare_normal(instance: np.random.RandomState) -> memoryview:
    """Where NumPy keeps the second of a pair of normal draws: a flag, then the number."""
    marked, marker = np.random.RandomState(0), 0.123456789
    marked.set_state((*marked.get_state(legacy=True)[:3], 1, marker))  # type: ignore[arg-type, index]
    start = bytes(_fields(marked, type(marked))).index(struct.pack("d", marker))
    return _fields(instance, type(marked))[start - 8 : start + 8]


# The objects behind the functions of the two modules. Python's holds only numbers.
_PYTHON: Any = random.random.__self__  # type: ignore[attr-defined]
_PYTHON_STATE = _fields(_PYTHON, _random.Random)
_NUMPY_SPARE = _spare_normal(np.random.normal.__self__)  # type: ignore[attr-defined]


class Streams:
    """A private state for `random` and `np.random`."""

    def __init__(self, seed: int) -> None:
        self._numpy = np.random.MT19937(0)
        self._python, self._spare = bytes(_PYTHON_STATE), None
        self.call(_seed_globals, seed)

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        python, spare = _PYTHON_STATE.tobytes(), _PYTHON.gauss_next
        numpy, numpy_spare = get_bit_generator(), _NUMPY_SPARE.tobytes()
        try:
            _PYTHON_STATE[:], _PYTHON.gauss_next = self._python, self._spare
            set_bit_generator(self._numpy)
            return function(*arguments)
        finally:
            self._python, self._spare = _PYTHON_STATE.tobytes(), _PYTHON.gauss_next
            _PYTHON_STATE[:], _PYTHON.gauss_next = python, spare
            set_bit_generator(numpy)
            _NUMPY_SPARE[:] = numpy_spare

    def position(self) -> tuple[bytes, int]:
        """Something that changes with every draw."""
        return self._python, self._numpy.state["state"]["pos"]


def constructed(make: Callable[[], T], seed: int) -> tuple[T, bool]:
    """`make()`, and whether it drew at random. Its draws, such as a map, follow from `seed`."""
    streams = Streams(derive_seed(seed, "construction"))
    before = streams.position()
    with _entropy_from(seed) as requests:
        made = streams.call(make)
    return made, bool(requests) or streams.position() != before


class OwnRandomness(gym.Wrapper):
    """A seeded reset seeds all that the environment draws from, and nothing else draws from that.

    With `drew_at_construction`, the generators that it keeps began alike in every copy, so they
    are looked for and seeded too.
    """

    def __init__(self, env: gym.Env, drew_at_construction: bool = False) -> None:
        super().__init__(env)
        self._streams = Streams(0)
        self._kept = self._streams.call(_generators_in, env) if drew_at_construction else []
        for name in "observation_space", "action_space":
            # A space that belongs to the class would give all copies one stream of samples.
            if isinstance(space := getattr(type(env.unwrapped), name, None), gym.Space):
                vars(env.unwrapped).setdefault(name, copy.deepcopy(space))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if seed is not None:
            self._streams.call(self._seed, seed)
        return self._streams.call(lambda: self.env.reset(seed=seed, options=options))

    def step(self, action: Any) -> Any:
        return self._streams.call(self.env.step, action)

    def render(self) -> Any:
        # Drawing must not change what happens next.
        return Streams(0).call(self.env.render)

    def close(self) -> None:
        self._streams.call(self.env.close)

    def get_wrapper_attr(self, name: str) -> Any:
        """Methods such as `action_masks` draw from the same streams."""
        found = super().get_wrapper_attr(name)
        return (lambda: self._streams.call(found)) if name == METHOD and callable(found) else found

    def _seed(self, seed: int) -> None:
        _seed_globals(seed)
        inner = self.env.unwrapped
        for number, generator in enumerate([*self._kept, inner.np_random]):
            _reseed(generator, derive_seed(seed, "generator", number))
        for name in "observation_space", "action_space":
            with suppress(AttributeError, NotImplementedError):  # a wrapper may be what has one
                getattr(inner, name).seed(derive_seed(seed, name) % 2**31)


def _seed_globals(seed: int) -> None:
    # Not `seed` itself, since the two modules would then give related numbers.
    random.seed(derive_seed(seed, "random"))
    np.random.seed(derive_seed(seed, "numpy") % 2**32)


def _reseed(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator = generator.bit_generator
    if isinstance(generator, np.random.BitGenerator):
        generator.state = type(generator)(seed).state
    elif isinstance(generator, random.Random):
        generator.seed(seed)


@contextmanager
def _entropy_from(seed: int) -> Iterator[list[int]]:
    """NumPy generators that are made without a seed take one from `seed`, not from the system."""
    module: Any = np.random.bit_generator
    source, original = random.Random(derive_seed(seed, "entropy")), module.randbits
    requests, process = list[int](), os.getpid()

    def randbits(count: int) -> int:
        if os.getpid() != process:  # a child that was forked meanwhile never leaves this context
            return original(count)
        requests.append(count)
        return source.getrandbits(count)

    module.randbits = randbits
    try:
        yield requests
    finally:
        module.randbits = original


def _generators_in(env: gym.Env) -> list[Any]:
    """Those among its attributes, at any depth."""
    found, seen, pending = [], set(), list[Any]([env])
    while pending:
        item = pending.pop()
        if id(item) in seen or isinstance(item, type | ModuleType | FunctionType):
            continue
        seen.add(id(item))
        if isinstance(item, _GENERATORS):
            found.append(item)
        else:
            pending += filter(gc.is_tracked, gc.get_referents(item))
    return found
