"""What all parallel environments share: stepping, resetting and rebuilding episodes in progress."""

import gc
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import accumulate

import gymnasium as gym
import numpy as np

from deeprl.envs.engines.journals import Journals
from deeprl.errors import UserError
from deeprl.trees import Tree, leaves
from deeprl.types import State, Step, Task

View = tuple[Tree, np.ndarray | None]
"""The observations of all slots, and their masks."""


@dataclass(slots=True)
class RawStep:
    """What one step did in every slot."""

    reached: View
    reward: np.ndarray
    scores: list[float]
    """The rewards as the environment paid them, before clipping or wrappers."""
    terminated: np.ndarray
    truncated: np.ndarray
    endings: dict[int, dict[str, float]]
    """For each slot whose episode is over, the numbers in its last info."""
    upcoming: View
    """As `reached`, but with the first state of any episode that has been started since."""


class Envs(ABC):
    """Parallel environments, one per slot, that start a new episode as soon as one ends.

    Make them with `make_envs`. A step that raises changes nothing here: `steps` and `state_dict`
    still describe the last step that was returned.
    """

    task: Task
    """The spaces and the number of slots, from which an agent is built."""
    observation: Tree
    """What to act on next. It is replaced at each step, never changed in place."""
    mask: np.ndarray | None = None
    """Which actions each slot allows next, or None if all actions are always allowed."""
    example: gym.Env | None = None
    """One of the environments, where they are Python objects. It is for reading only."""
    single_copy: str | None = None
    """Why no other copy of the environment may be open beside these, if none may."""
    steps: int
    """The number of steps taken so far, summed over the slots."""
    _reseed_after = 1_000
    """The number of steps after which a slot takes a new seed, which keeps its journal short."""
    _time_limit: int | None = None

    def __init__(self, groups: Sequence[int], seed: int, skip_first_seed: bool = False) -> None:
        # This opens the environments, so a subclass calls it last.
        self.steps = 0
        self._needs_restart = True
        """Whether the environments are out of step with the journals, as after a failure."""
        self._set_aside: State | None = None
        """The state, while the journals do not hold it."""
        try:
            self._open()
            self._journals = Journals(groups, seed, self._reseed_after, self._time_limit)
            if skip_first_seed:  # as in every release, so that a seed keeps its episodes
                self._journals.draw_seeds(accumulate(groups[:-1], initial=0))
            self.restart()
        except BaseException:
            self.close()
            raise

    @abstractmethod
    def _open(self) -> None:
        """Make the environments, and set `task`."""

    @abstractmethod
    def _close(self) -> None:
        """Must be safe to call twice, and after `_open` failed."""

    @abstractmethod
    def _simulate(self) -> RawStep:
        """Finish the step, and reset each slot whose episode ends, unless it takes a new seed."""

    @abstractmethod
    def _reset(self, seeds: Mapping[int, int | None]) -> View:
        """Reset the given slots, and return what all slots show then."""

    def step(self, actions: np.ndarray) -> Step:
        """Take one action in each slot, and return the transitions."""
        self.send(actions)
        return self.receive()

    def send(self, actions: np.ndarray) -> None:
        """Start a step with one action for each slot. Workers take it in the background."""
        if self._needs_restart:
            raise UserError("A step failed halfway. Call restart() or load_state_dict() first.")
        self._actions = actions

    def receive(self) -> Step:
        """Wait for the step that `send` started, and return it."""
        self._needs_restart = True
        raw, journals, actions = self._simulate(), self._journals, self._actions
        upcoming, endings, seeds = raw.upcoming, raw.endings, None
        if endings and (due := list(filter(self._takes_new_seed, endings))):
            counters = journals.counters()
            try:
                upcoming = self._reset(seeds := journals.draw_seeds(due))
            except BaseException:
                journals.load_counters(counters)  # which puts the seeds back
                raise
        # The environments' own code has run. From here on nothing fails, so the step counts whole.
        self._needs_restart = False
        journals.record(actions, raw.scores)
        reached, next_mask = raw.reached
        step = Step(
            self.observation,
            actions,
            raw.reward,
            reached,
            raw.terminated,
            raw.truncated,
            self.mask,
            next_mask,
            journals.end_episodes(endings) if endings else [],
        )
        if seeds:
            journals.start(seeds)
        self.observation, self.mask = upcoming
        self.steps += len(journals.slots)
        return step

    def restart(self) -> None:
        """Begin a new episode in every slot."""
        self._start_episodes(self._journals.draw_seeds(range(self.task.num_envs)))

    def close(self) -> None:
        """Close the environments and end their worker processes."""
        # A simulator that has crashed may fail to close too, which must not hide the first error.
        with suppress(*[Exception] * self._needs_restart):
            self._close()

    @contextmanager
    def released(self, on_restart: Callable[[], None] = lambda: None) -> Iterator[None]:
        """A context in which another copy of the environment may be opened.

        `on_restart` is called at its end if the episodes in progress were lost to make room.
        """
        if not self.single_copy or self._set_aside is not None:
            yield
            return
        state = self._set_aside = self.state_dict()
        self.close()
        gc.collect()  # some environments give their licence back only when they are collected
        try:
            yield
        finally:
            gc.collect()
            self._needs_restart = True
            self._open()
            if not self.load_state_dict(state):
                on_restart()

    def state_dict(self) -> State:
        """What `load_state_dict` needs to rebuild the episodes in progress."""
        if self._set_aside is not None:
            return self._set_aside
        action_dtype = np.uint8 if self.task.choices.shape[-1] <= 256 else np.int32
        journals = self._journals.state_dict(action_dtype)
        return {"steps": self.steps, **journals, "outcome": self._fingerprint()}

    def load_state_dict(self, state: State) -> bool:
        """Rebuild the episodes in progress. If that fails, start new ones and return False."""
        self._set_aside = state  # in case the environment fails while it is rebuilt
        try:
            self._load_counters(state)
            exact = self._rebuild(state["seeds"], state["actions"]) and all(
                np.array_equal(now, then)
                for now, then in zip(self._fingerprint(), state["outcome"], strict=True)
            )
        finally:
            self._load_counters(state)
        if not exact:
            self.restart()
        self._set_aside = None
        return exact

    def _takes_new_seed(self, slot: int) -> bool:
        """Whether it would, if its episode ended with the step that is under way."""
        return self._journals.slots[slot].steps + 1 >= self._journals.reseed_after

    def _start_episodes(self, seeds: Mapping[int, int]) -> None:
        self._needs_restart = True
        self.observation, self.mask = self._reset(seeds)
        self._needs_restart = False
        self._journals.start(seeds)

    def _load_counters(self, state: State) -> None:
        self.steps = state["steps"]
        self._journals.load_counters(state)

    def _fingerprint(self) -> list[np.ndarray]:
        progress = [(j.steps, j.episode_start, j.score) for j in self._journals.slots]
        masks = [] if self.mask is None else [self.mask]
        return [np.array(progress), *leaves(self.observation), *masks]

    def _rebuild(self, seeds: list[int], histories: list[np.ndarray] | None) -> bool:
        if histories is None:
            return False
        # Slots step together, so each joins in when just its own actions are left to take.
        # Until then it idles in an episode of no account.
        if self._needs_restart:
            self.restart()
        firsts = np.zeros((len(seeds), *self.task.choices.shape[:-1]), np.int64)
        for left in range(max(map(len, histories)), -1, -1):
            if joining := {s: seeds[s] for s, past in enumerate(histories) if len(past) == left}:
                self._start_episodes(joining)
            if left == 0:
                break
            mask = self.mask
            idle = firsts if mask is None else mask.argmax(-1)
            rows = [
                past[-left] if len(past) >= left else idle[s] for s, past in enumerate(histories)
            ]
            actions = np.array(rows, np.int64)
            if mask is not None and not np.take_along_axis(mask, actions[..., None], -1).all():
                return False
            self.step(actions)
        return True
