"""What all parallel environments share: seeding, scores, and rebuilding a game in progress."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from deeprl.seeding import Random
from deeprl.trees import Tree, leaves
from deeprl.types import Episode, State, Step, Task


@dataclass(slots=True)
class Journal:
    """One slot's last seed and its actions since. Environments cannot be copied, only replayed."""

    seed: int
    actions: list[Any] = field(default_factory=list)
    episode_start: int = 0
    score: float = 0.0

    def close_episode(self, slot: int) -> Episode:
        episode = Episode(slot, self.score, len(self.actions) - self.episode_start)
        self.score, self.episode_start = 0.0, len(self.actions)
        return episode


class Envs(ABC):
    """Parallel environments, one per slot, that start a new episode as soon as one ends."""

    task: Task
    observation: Tree
    """What to act on next. It is replaced at each step, never changed in place."""
    mask: np.ndarray | None = None
    example: gym.Env | None = None
    """One of the environments, where they are Python objects. It is for reading only."""
    steps: int

    @abstractmethod
    def send(self, actions: np.ndarray) -> None:
        """Start a step."""

    @abstractmethod
    def receive(self) -> Step:
        """Finish the step."""

    @abstractmethod
    def restart(self) -> None:
        """Begin a new episode in every slot."""

    @abstractmethod
    def state_dict(self) -> State: ...

    @abstractmethod
    def load_state_dict(self, state: State) -> bool:
        """Rebuild the episodes in progress. If they do not replay, start anew and return False."""

    @abstractmethod
    def close(self) -> None: ...

    def step(self, actions: np.ndarray) -> Step:
        self.send(actions)
        return self.receive()


class JournaledEnvs(Envs):
    """Environments whose state is a journal for each slot."""

    reseed_after: int
    """A slot takes a new seed at its first reset after this many steps, to keep journals short."""

    def __init__(self, num_envs: int, seed: int) -> None:
        self.steps = 0
        self._random = Random(seed)
        self._journals = [Journal(0) for _ in range(num_envs)]

    @abstractmethod
    def _reset(self, seeds: dict[int, int]) -> None:
        """Reset the given slots from the given seeds, and update `observation` and `mask`."""

    def restart(self) -> None:
        self._reset({slot: self._new_seed(slot) for slot in range(len(self._journals))})

    def _new_seed(self, slot: int) -> int:
        self._journals[slot] = Journal(self._random.getrandbits(31))
        return self._journals[slot].seed

    def _seed_if_due(self, slot: int) -> int | None:
        due = len(self._journals[slot].actions) >= self.reseed_after
        return self._new_seed(slot) if due else None

    def state_dict(self) -> State:
        return {
            "steps": self.steps,
            "random": self._random.state_dict(),
            "seeds": [journal.seed for journal in self._journals],
            "actions": [np.array(journal.actions, np.int64) for journal in self._journals],
            "outcome": self._outcome(),
        }

    def load_state_dict(self, state: State) -> bool:
        exact = self._replay(state["seeds"], state["actions"]) and all(
            np.array_equal(now, then)
            for now, then in zip(self._outcome(), state["outcome"], strict=True)
        )
        self.steps = state["steps"]
        self._random.load_state_dict(state["random"])
        if not exact:
            self.restart()
        return exact

    def _outcome(self) -> list[np.ndarray]:
        progress = [(len(j.actions), j.episode_start, j.score) for j in self._journals]
        masks = [] if self.mask is None else [self.mask]
        return [np.array(progress), *leaves(self.observation), *masks]

    def _replay(self, seeds: list[int], histories: list[np.ndarray]) -> bool:
        # Slots step together, so each joins in when just its own actions are left to take.
        firsts = np.zeros((len(seeds), *self.task.choices.shape[:-1]), np.int64)
        for left in range(max(map(len, histories)), -1, -1):
            if joining := {s: seeds[s] for s, past in enumerate(histories) if len(past) == left}:
                for slot, seed in joining.items():
                    self._journals[slot] = Journal(seed)
                self._reset(joining)
            if left == 0:
                break
            idle = firsts if self.mask is None else self.mask.argmax(-1)
            actions = np.array(
                [past[-left] if len(past) >= left else idle[s] for s, past in enumerate(histories)]
            )
            if (
                self.mask is not None
                and not np.take_along_axis(self.mask, actions[..., None], -1).all()
            ):
                return False
            self.step(actions)
        return True
