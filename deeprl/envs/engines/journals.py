"""Each slot's seed and actions. Environments cannot be copied, so they are rebuilt from these."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deeprl.seeding import Random, derive_seed
from deeprl.types import Episode, State

# An episode's actions are kept for at least the first number of steps. A time limit raises that,
# up to the second number.
_FEWEST_KEPT, _MOST_KEPT_FOR_A_LIMIT = 10_000, 200_000


@dataclass(slots=True)
class Journal:
    """One slot's last seed and its actions since."""

    seed: int
    actions: list[Any] = field(default_factory=list)
    forgotten: int = 0
    """How many actions were dropped to bound memory. With any, the slot cannot be rebuilt."""
    episode_start: int = 0
    score: float = 0.0

    @property
    def steps(self) -> int:
        return self.forgotten + len(self.actions)


class Journals:
    """`groups` holds the sizes of the groups of slots. Each group has its own stream of seeds."""

    def __init__(
        self, groups: Sequence[int], seed: int, reseed_after: int, time_limit: int | None
    ) -> None:
        self.reseed_after = reseed_after
        """A slot takes a new seed at its first reset after this many steps."""
        self._randoms = [Random(derive_seed(seed, i) if i else seed) for i in range(len(groups))]
        self._random_of = np.repeat(np.arange(len(groups)), groups).tolist()
        self.slots = [Journal(0) for _ in self._random_of]
        self._time_limit = min(time_limit or 0, _MOST_KEPT_FOR_A_LIMIT)
        self._make_room_for(longest_episode=0)

    def draw_seeds(self, slots: Iterable[int]) -> dict[int, int]:
        return {slot: self._randoms[self._random_of[slot]].getrandbits(31) for slot in slots}

    def start(self, seeds: Mapping[int, int]) -> None:
        for slot, seed in seeds.items():
            self.slots[slot] = Journal(seed)

    def record(self, actions: np.ndarray, scores: list[float]) -> None:
        slots, capacity = self.slots, self._capacity
        for slot, action in enumerate(actions.tolist()):
            journal = slots[slot]
            journal.score += scores[slot]
            journal.actions.append(action)
            if len(journal.actions) > capacity:
                journal.forgotten, journal.actions = journal.steps, []

    def end_episodes(self, endings: Mapping[int, dict[str, float]]) -> list[Episode]:
        episodes = []
        for slot, numbers in endings.items():
            journal = self.slots[slot]
            length = journal.steps - journal.episode_start
            episodes.append(Episode(slot, journal.score, length, numbers))
            journal.score, journal.episode_start = 0.0, journal.episode_start + length
            if length > self._longest_episode:
                self._make_room_for(length)
        return episodes

    def state_dict(self, action_dtype: type) -> State:
        slots = self.slots
        complete = not any(journal.forgotten for journal in slots)
        return self.counters() | {
            "seeds": [journal.seed for journal in slots],
            "actions": [np.array(j.actions, action_dtype) for j in slots] if complete else None,
        }

    def counters(self) -> State:
        """All but the journals themselves, which fill as the episodes are rebuilt."""
        randoms = [random.state_dict() for random in self._randoms]
        return {"randoms": randoms, "longest_episode": self._longest_episode}

    def load_counters(self, state: State) -> None:
        self._make_room_for(state["longest_episode"])
        for random, stored in zip(self._randoms, state["randoms"], strict=True):
            random.load_state_dict(stored)

    def _make_room_for(self, longest_episode: int) -> None:
        """A journal has room for any episode that can be expected to end."""
        self._longest_episode = longest_episode
        expected = max(_FEWEST_KEPT, self._time_limit, 2 * longest_episode)
        self._capacity = self.reseed_after + expected
