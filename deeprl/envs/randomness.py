"""Making all that an environment draws follow from a seed, whatever it draws from."""

import copy
import gc
import os
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import gymnasium as gym
import numpy as np

from deeprl.envs.global_generators import PYTHON_GENERATOR, GlobalGenerators
from deeprl.envs.masks import MASK_METHOD
from deeprl.seeding import derive_seed

_SPACES = "observation_space", "action_space"


def construct[T](make: Callable[[], T], seed: int) -> tuple[T, bool]:
    """`make()`, and whether it drew at random. Its draws, such as a map, follow from `seed`."""
    generators = GlobalGenerators(derive_seed(seed, "construction"))
    before = generators.position()
    with _entropy_from(seed) as requests:
        made = generators.call(make)
    return made, bool(requests) or generators.position() != before


class OwnRandomness(gym.Wrapper):
    """A seeded reset seeds all that the environment draws from, and nothing else draws from that.

    With `drew_at_construction`, the generators that it keeps began alike in every copy, so they
    are looked for and seeded too.
    """

    def __init__(self, env: gym.Env, drew_at_construction: bool = False) -> None:
        super().__init__(env)
        self._generators = GlobalGenerators(0)
        self._kept = self._generators.call(_generators_in, env) if drew_at_construction else []
        self._latest_seed = self._resets = 0
        self._asks_for_entropy = True
        for name in _SPACES:
            # A space that belongs to the class would give all copies one stream of samples.
            if isinstance(space := getattr(type(env.unwrapped), name, None), gym.Space):
                vars(env.unwrapped).setdefault(name, copy.deepcopy(space))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        reset = partial(self.env.reset, seed=seed, options=options)
        self._resets += 1
        if seed is not None:
            self._seed(seed)
        elif not self._asks_for_entropy:
            return self._generators.call(reset)
        # Many environments hand `seed` to a generator even when it is None. One reset shows that.
        with _entropy_from(derive_seed(self._latest_seed, self._resets)) as requests:
            result = self._generators.call(reset)
        self._asks_for_entropy = seed is not None or bool(requests) or self._resets > 1
        return result

    def step(self, action: Any) -> Any:
        return self._generators.call(self.env.step, action)

    def render(self) -> Any:
        # Drawing must not change what happens next.
        return GlobalGenerators(0).call(self.env.render)

    def close(self) -> None:
        self._generators.call(self.env.close)

    def get_wrapper_attr(self, name: str) -> Any:
        """Methods such as `action_masks` draw from the same generators."""
        found = super().get_wrapper_attr(name)
        if name == MASK_METHOD and callable(found):
            return lambda: self._generators.call(found)
        return found

    def _seed(self, seed: int) -> None:
        self._latest_seed, self._resets, inner = seed, 0, self.env.unwrapped
        self._generators.seed(seed)
        for number, generator in enumerate([*self._kept, inner.np_random]):
            self._generators.call(_reseed, generator, derive_seed(seed, "generator", number))
        for name in _SPACES:
            with suppress(AttributeError, NotImplementedError):  # a wrapper may be what has one
                getattr(inner, name).seed(derive_seed(seed, name) % 2**31)


def _reseed(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator = generator.bit_generator
    if isinstance(generator, np.random.BitGenerator):
        generator.state = type(generator)(seed).state
    elif isinstance(generator, random.Random):
        generator.seed(seed)


@contextmanager
def _entropy_from(seed: int) -> Iterator[list[int]]:
    """Generators that are given no seed take one from `seed`, not from the system."""
    source, requests = random.Random(derive_seed(seed, "entropy")), list[int]()
    active = {os.getpid()}
    system, python_seed = random.SystemRandom(), random.Random.seed

    def randbits(count: int) -> int:
        requests.append(count)
        # A child that is forked meanwhile keeps the replacements, as may a module that is imported.
        return (source if os.getpid() in active else system).getrandbits(count)

    def seeded(generator: random.Random, a: Any = None, version: int = 2) -> None:
        python_seed(generator, randbits(128) if a is None else a, version)

    with ExitStack() as restoring:
        restoring.callback(active.clear)
        for owner, name, replacement in (
            (np.random.bit_generator, "randbits", randbits),
            (random.Random, "seed", seeded),
            (random, "seed", partial(seeded, PYTHON_GENERATOR)),
        ):
            restoring.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, replacement)
        yield requests


def _generators_in(env: gym.Env) -> list[Any]:
    """Those among its attributes, at any depth."""
    found, seen, pending = [], set(), list[Any]([env])
    while pending:
        item = pending.pop()
        if id(item) in seen or isinstance(item, type | ModuleType | FunctionType):
            continue
        seen.add(id(item))
        if isinstance(item, np.random.BitGenerator | random.Random):
            found.append(item)
        else:
            pending += filter(gc.is_tracked, gc.get_referents(item))
    return found
