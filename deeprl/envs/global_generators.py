"""A private state for the global generators of `random`, `np.random` and torch.

It is swapped in around every call into an environment. With getstate and setstate that would take
200 µs, ten times a training step, so the bytes of state are copied in place instead.
"""

import _random
import ctypes
import random
import struct
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from deeprl.seeding import derive_seed

# Torch's state is slow to swap, so that stops once this many calls have not drawn from it.
_CALLS_TO_WATCH_TORCH = 200


def _fields(instance: object, kind: type) -> memoryview:
    """The bytes of an object of a built-in type, after Python's own header."""
    size = kind.__basicsize__ - object.__basicsize__
    array = (ctypes.c_ubyte * size).from_address(id(instance) + object.__basicsize__)
    return memoryview(array).cast("B")


def _spare_normal(instance: np.random.RandomState) -> memoryview:
    """Where NumPy keeps the second of a pair of normal draws: a flag, then the number."""
    marked, marker = np.random.RandomState(0), 0.123456789
    marked.set_state((*marked.get_state(legacy=True)[:3], 1, marker))
    start = bytes(_fields(marked, type(marked))).index(struct.pack("d", marker))
    return _fields(instance, type(marked))[start - 8 : start + 8]


# The objects behind the functions of the two modules. Python's holds only numbers.
PYTHON_GENERATOR: Any = random.random.__self__  # type: ignore[attr-defined]
_PYTHON_STATE = _fields(PYTHON_GENERATOR, _random.Random)
_NUMPY_SPARE = _spare_normal(np.random.normal.__self__)  # type: ignore[attr-defined]


class GlobalGenerators:
    def __init__(self, seed: int) -> None:
        self._numpy = np.random.MT19937(0)
        self._python, self._spare = bytes(_PYTHON_STATE), None
        # Workers do without torch, unless the environment imports it.
        self._has_torch = "torch" in sys.modules
        self._torch_calls, self._torch_drawn = 0, False
        self.call: Callable[..., Any] = self._call_with_torch if self._has_torch else self._call
        """`call(function, *arguments)` draws from this state, and leaves the caller's alone."""
        self.seed(seed)

    def seed(self, seed: int) -> None:
        # Not `seed` itself, since the generators would then give related numbers.
        self._call(random.seed, derive_seed(seed, "random"))
        self._call(np.random.seed, derive_seed(seed, "numpy") % 2**32)
        if self._has_torch:
            generator = sys.modules["torch"].Generator().manual_seed(derive_seed(seed, "torch"))
            self._torch_state = generator.get_state()

    def position(self) -> tuple[Any, ...]:
        """Something that changes when a generator is first drawn from."""
        numpy = self._numpy.state["state"]
        return self._python, numpy["pos"], numpy["key"][0], self._torch_drawn

    def _call[T](self, function: Callable[..., T], *arguments: Any) -> T:
        python, spare = _PYTHON_STATE.tobytes(), PYTHON_GENERATOR.gauss_next
        numpy, numpy_spare = get_bit_generator(), _NUMPY_SPARE.tobytes()
        try:
            _PYTHON_STATE[:], PYTHON_GENERATOR.gauss_next = self._python, self._spare
            set_bit_generator(self._numpy)
            return function(*arguments)
        finally:
            self._python, self._spare = _PYTHON_STATE.tobytes(), PYTHON_GENERATOR.gauss_next
            _PYTHON_STATE[:], PYTHON_GENERATOR.gauss_next = python, spare
            set_bit_generator(numpy)
            _NUMPY_SPARE[:] = numpy_spare

    def _call_with_torch[T](self, function: Callable[..., T], *arguments: Any) -> T:
        if not self._torch_drawn and self._torch_calls >= _CALLS_TO_WATCH_TORCH:
            self.call = self._call
        generator, before = sys.modules["torch"].default_generator, self._torch_state
        callers = generator.get_state()
        try:
            generator.set_state(before)
            return self._call(function, *arguments)
        finally:
            self._torch_state, self._torch_calls = generator.get_state(), self._torch_calls + 1
            self._torch_drawn = self._torch_drawn or not self._torch_state.equal(before)
            generator.set_state(callers)
