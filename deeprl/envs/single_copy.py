"""Finding out whether two copies of an environment can be open at once."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import numpy as np

from deeprl.envs.engines.base import Envs
from deeprl.trees import Tree, leaves
from deeprl.types import State

_STEPS = 24
# Chance sorts this many trials of each kind apart once in 10^9 times.
_TRIALS = 17
_FEATURES = 32

Opener = Callable[[], Envs]


def why_single(open_one: Opener) -> str | None:
    """The reason that only one copy may be open, or None if there is none."""
    with _closing_quietly(open_one()) as first:
        try:
            second = open_one()
        except (Exception, SystemExit) as error:
            failure = f"{type(error).__name__}: {error}".splitlines()[0]
            failure = failure.partition(" was raised from the environment creator")[0]
        else:
            return _why_not_side_by_side(first, second)
    del first
    gc.collect()
    open_one().close()  # if this fails too, the first copy was not the cause
    return f"a second copy cannot start while one is open ({failure:.200})"


@contextmanager
def _closing_quietly(envs: Envs) -> Iterator[Envs]:
    try:
        yield envs
    finally:
        with suppress(Exception):  # the other copy may have shut their simulator down
            envs.close()


def _why_not_side_by_side(first: Envs, second: Envs) -> str | None:
    start = first.state_dict()
    with _closing_quietly(second):
        if _disturbs(first, second, start):
            return "its copies share one simulator, so that stepping one changes the other"
        works = not _trial(first, None, start, steps=1)[-1]
    if works and all(_trial(first, None, start, steps=1)[-1] for _ in range(3)):
        return "closing one copy breaks the others"
    return None


def _disturbs(first: Envs, second: Envs, start: State) -> bool:
    """Whether some number that `first` gives tells the trials with `second` from those without.

    Every trial has the same seed and actions. An environment that ignores its seed differs from
    trial to trial, but not in step with the other copy, since the order of the trials is random.
    """
    alone, beside = [_trial(first, None, start)], [_trial(first, second, start)]
    order = np.random.default_rng(0).permutation([False, True] * (_TRIALS - 1))
    for together in order:
        if not _separable(alone, beside):
            return False
        (beside if together else alone).append(_trial(first, second if together else None, start))
    return _separable(alone, beside)


def _separable(some: list[np.ndarray], others: list[np.ndarray]) -> bool:
    below = np.max(some, axis=0) < np.min(others, axis=0)
    above = np.min(some, axis=0) > np.max(others, axis=0)
    return bool((below | above).any())


def _trial(envs: Envs, other: Envs | None, start: State, steps: int = _STEPS) -> np.ndarray:
    """What `envs` gave at each step, as numbers. The last says whether it failed."""
    record, failed = np.zeros((steps, _FEATURES + 2)), False
    # Under random starts, a disturbance may show only as two results of one state and action.
    causes, effects = set(), set()
    mine, theirs = np.random.default_rng(1), np.random.default_rng(2)
    try:
        envs.load_state_dict(start)
        if other is not None:
            other.load_state_dict(start | {"actions": None})  # which takes the next seed instead
        for row in record:
            if other is not None:
                other.step(_any_allowed(other, theirs))
            step = envs.step(_any_allowed(envs, mine))
            row[:] = *_summed(step.next_observation), step.reward.sum(), len(step.finished)
            causes.add(cause := (*_summed(step.observation), *step.action.flat))
            effects.add((*cause, *row))
    except Exception:  # a fault of its own comes in both kinds of trial, and training reports it
        failed = True
    return np.append(record, [len(effects) - len(causes), failed])


def _summed(observation: Tree) -> np.ndarray:
    """An observation of any size as a few sums."""
    numbers = np.concatenate([leaf.ravel() for leaf in leaves(observation)], dtype=float)
    return np.bincount(np.arange(len(numbers)) % _FEATURES, numbers, _FEATURES)


def _any_allowed(envs: Envs, random: np.random.Generator) -> np.ndarray:
    choices = envs.task.choices
    preference = 1 + random.random((envs.task.num_envs, *choices.shape))
    return (preference * (choices.exist if envs.mask is None else envs.mask)).argmax(-1)
