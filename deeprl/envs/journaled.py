"""What all parallel environments share: seeding, scores, and rebuilding episodes in progress."""

import gc
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deeprl.envs.base import Envs
from deeprl.errors import UserError
from deeprl.parts.seeding import Random, derive_seed
from deeprl.trees import Tree, leaves
from deeprl.types import Episode, State, Step

View = tuple[Tree, np.ndarray | None]
"""The observations of all slots, and their masks."""

# An episode's actions are kept for at least the first number of steps. A time limit raises that,
# up to the second number.
_FEWEST_KEPT, _MOST_KEPT_FOR_A_LIMIT = 10_000, 200_000


@dataclass(slots=True)
class Outcome:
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


@dataclass(slots=True)
class Journal:
    """One slot's last seed and its actions since. Environments cannot be copied, only replayed."""

    seed: int
    actions: list[Any] = field(default_factory=list)
    forgotten: int = 0
    """How many actions were dropped to bound memory. With any, the slot cannot be rebuilt."""
    episode_start: int = 0
    score: float = 0.0

    @property
    def steps(self) -> int:
        return self.forgotten + len(self.actions)


class JournaledEnvs(Envs):
    """Environments whose state is a journal for each slot. Subclasses do the simulating.

    `groups` holds the sizes of the groups of slots, each of which has its own stream of seeds.
    """

    reseed_after: int
    """A slot takes a new seed at its first reset after this many steps, to keep journals short."""
    _resets_itself = True
    """Whether `_simulate` starts the next episode of a slot that takes no new seed."""
    _time_limit: int | None = None

    def __init__(self, groups: Sequence[int], seed: int) -> None:
        self.steps = 0
        self._randoms = [Random(derive_seed(seed, i) if i else seed) for i in range(len(groups))]
        self._group_of = np.repeat(np.arange(len(groups)), groups).tolist()
        self._journals = [Journal(0) for _ in self._group_of]
        self._longest_episode, self._journal_limit = 0, _FEWEST_KEPT
        self._needs_restart = False
        """Whether the environments are out of step with the journals, as after a failure."""
        self._set_aside: State | None = None
        """The state, while the journals do not hold it."""

    @abstractmethod
    def _open(self) -> View:
        """Make the environments, set `task`, and return something for `_reset` to fill in."""

    @abstractmethod
    def _close(self) -> None:
        """Must be safe to call twice, and after `_open` failed."""

    @abstractmethod
    def _simulate(self) -> Outcome:
        """Take, or finish taking, `_actions`."""

    @abstractmethod
    def _reset(self, seeds: Mapping[int, int | None], view: View) -> View:
        """Reset the given slots, and return a new `view` with their first states."""

    def send(self, actions: np.ndarray) -> None:
        if self._needs_restart:
            raise UserError("A step failed halfway. Call restart() or load_state_dict() first.")
        self._actions = actions

    def receive(self) -> Step:
        self._needs_restart = True
        outcome = self._simulate()
        upcoming, seeds = outcome.upcoming, None
        if outcome.endings:
            upcoming, seeds = self._start_next_episodes(outcome)
        # The environments' own code has run. From here on nothing fails, so the step counts whole.
        self._needs_restart = False
        journals, limit, scores = self._journals, self._journal_limit, outcome.scores
        for slot, action in enumerate(self._actions.tolist()):
            journal = journals[slot]
            journal.score += scores[slot]
            journal.actions.append(action)
            if len(journal.actions) > limit:
                journal.forgotten, journal.actions = journal.steps, []
        reached, next_mask = outcome.reached
        step = Step(
            self.observation,
            self._actions,
            outcome.reward,
            reached,
            outcome.terminated,
            outcome.truncated,
            self.mask,
            next_mask,
            [] if seeds is None else self._close_episodes(outcome.endings, seeds),
        )
        self.observation, self.mask = upcoming
        self.steps += len(journals)
        return step

    def restart(self) -> None:
        self._start_journals({slot: self._draw_seed(slot) for slot in range(len(self._journals))})

    def close(self) -> None:
        # A simulator that has crashed may fail to close too, which must not hide the first error.
        with suppress(*[Exception] * self._needs_restart):
            self._close()

    @contextmanager
    def released(self, on_restart: Callable[[], None] = lambda: None) -> Iterator[None]:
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
            self.observation, self.mask = self._open()
            if not self.load_state_dict(state):
                on_restart()

    def state_dict(self) -> State:
        if self._set_aside is not None:
            return self._set_aside
        journals = self._journals
        complete = not any(journal.forgotten for journal in journals)
        dtype = np.uint8 if self.task.choices.shape[-1] <= 256 else np.int32
        return {
            "steps": self.steps,
            "randoms": [random.state_dict() for random in self._randoms],
            "longest_episode": self._longest_episode,
            "seeds": [journal.seed for journal in journals],
            "actions": [np.array(j.actions, dtype) for j in journals] if complete else None,
            "outcome": self._fingerprint(),
        }

    def load_state_dict(self, state: State) -> bool:
        self._set_aside = state  # in case the environment fails while it replays
        try:
            self._load_counters(state)
            exact = self._replay(state["seeds"], state["actions"]) and all(
                np.array_equal(now, then)
                for now, then in zip(self._fingerprint(), state["outcome"], strict=True)
            )
        finally:
            self._load_counters(state)
        if not exact:
            self.restart()
        self._set_aside = None
        return exact

    def _begin(self) -> None:
        """Open the environments and start their first episodes. Constructors end with this."""
        try:
            self.observation, self.mask = self._open()
            self._note_episode_length(0)
            self.restart()
        except BaseException:
            self._needs_restart = True
            self.close()
            raise

    def _takes_new_seed(self, slot: int) -> bool:
        """Whether it would, if its episode ended with the step that is under way."""
        return self._journals[slot].steps + 1 >= self.reseed_after

    def _draw_seed(self, slot: int) -> int:
        return self._randoms[self._group_of[slot]].getrandbits(31)

    def _start_journals(self, seeds: Mapping[int, int]) -> None:
        self._needs_restart = True
        self.observation, self.mask = self._reset(seeds, (self.observation, self.mask))
        self._needs_restart = False
        for slot, seed in seeds.items():
            self._journals[slot] = Journal(seed)

    def _start_next_episodes(self, outcome: Outcome) -> tuple[View, dict[int, int]]:
        """What to act on next, and the new seeds of the slots that took one."""
        due = [slot for slot in outcome.endings if self._takes_new_seed(slot)]
        unseeded = {} if self._resets_itself else dict.fromkeys(outcome.endings)
        if not due:
            return self._reset(unseeded, outcome.upcoming) if unseeded else outcome.upcoming, {}
        before = [random.getstate() for random in self._randoms]
        seeds = {slot: self._draw_seed(slot) for slot in due}
        try:
            return self._reset(unseeded | seeds, outcome.upcoming), seeds
        except BaseException:
            for random, state in zip(self._randoms, before, strict=True):
                random.setstate(state)
            raise

    def _close_episodes(
        self, endings: dict[int, dict[str, float]], seeds: dict[int, int]
    ) -> list[Episode]:
        episodes = []
        for slot, figures in endings.items():
            journal = self._journals[slot]
            length = journal.steps - journal.episode_start
            episodes.append(Episode(slot, journal.score, length, figures))
            journal.score, journal.episode_start = 0.0, journal.episode_start + length
            if slot in seeds:
                self._journals[slot] = Journal(seeds[slot])
            if length > self._longest_episode:
                self._note_episode_length(length)
        return episodes

    def _note_episode_length(self, longest: int) -> None:
        """Journals have room for any episode that can be expected to end."""
        self._longest_episode = longest
        limit = min(self._time_limit or 0, _MOST_KEPT_FOR_A_LIMIT)
        self._journal_limit = self.reseed_after + max(_FEWEST_KEPT, limit, 2 * longest)

    def _load_counters(self, state: State) -> None:
        self.steps = state["steps"]
        self._note_episode_length(state["longest_episode"])
        for random, stored in zip(self._randoms, state["randoms"], strict=True):
            random.load_state_dict(stored)

    def _fingerprint(self) -> list[np.ndarray]:
        progress = [(j.steps, j.episode_start, j.score) for j in self._journals]
        masks = [] if self.mask is None else [self.mask]
        return [np.array(progress), *leaves(self.observation), *masks]

    def _replay(self, seeds: list[int], histories: list[np.ndarray] | None) -> bool:
        if histories is None:
            return False
        # Slots step together, so each joins in when just its own actions are left to take.
        # Until then it idles in an episode of no account.
        if self._needs_restart:
            self.restart()
        firsts = np.zeros((len(seeds), *self.task.choices.shape[:-1]), np.int64)
        for left in range(max(map(len, histories)), -1, -1):
            if joining := {s: seeds[s] for s, past in enumerate(histories) if len(past) == left}:
                self._start_journals(joining)
            if left == 0:
                break
            idle = firsts if self.mask is None else self.mask.argmax(-1)
            actions = np.array(
                [past[-left] if len(past) >= left else idle[s] for s, past in enumerate(histories)],
                np.int64,
            )
            if (
                self.mask is not None
                and not np.take_along_axis(self.mask, actions[..., None], -1).all()
            ):
                return False
            self.step(actions)
        return True
