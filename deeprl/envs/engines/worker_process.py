"""The functions that `WorkerEnvs` calls in each of its processes."""

import atexit
import pickle

import numpy as np

from deeprl.envs.engines.copies import Copies
from deeprl.envs.engines.raw_step import RawStep, View
from deeprl.types import Task

_copies: Copies
_view: View


def start(blueprint: bytes, count: int) -> tuple[Task, int | None, View]:
    global _copies, _view
    _copies = Copies(pickle.loads(blueprint), count)
    atexit.register(_copies.close)
    _view = _copies.open()
    return _copies.task, _copies.time_limit, _view


def step(actions: np.ndarray, due: list[int], steps: int) -> RawStep:
    """Ended episodes restart at once, except in the slots that are `due` to be sent a seed."""
    global _view
    raw = _copies.step(actions, steps)
    _view = raw.reached
    raw.upcoming = reset({slot: None for slot in raw.endings if slot not in due}, steps)
    return raw


def reset(seeds: dict[int, int | None], steps: int) -> View:
    global _view
    if seeds:
        _view = _copies.reset(seeds, _view, steps)
    return _view
