"""Transitions in memory, with each frame held once."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from deeprl.errors import UserError
from deeprl.parts import Part
from deeprl.parts.ring import Ring
from deeprl.spaces.observations import allocator
from deeprl.trees import Tree, leaves, leaves_like, tree_map
from deeprl.types import State, Step, Task

_SMALL_FRAME_BYTES = 1024


class Storage(Part):
    """A ring of frames, and a ring of transitions that point into it.

    Transitions are numbered as they arrive, so i + num_envs follows i in the same environment.
    Those from `oldest` up to `transitions.count` are held whole.
    """

    checkpointed = (
        *("frames", "transitions", "extras"),
        *("oldest", "_latest_frames", "_episode", "_starting"),
    )

    def __init__(self, task: Task, capacity: int, device: torch.device | str) -> None:
        self.lanes, self.stack = task.num_envs, task.frame_stack
        if capacity < self.lanes:
            raise UserError(f"a capacity of {capacity} is less than env.num_envs={self.lanes}.")
        rows = capacity // self.lanes

        frame = self._latest_frame(allocator(task.observation_space, 1)())
        # Each episode's first observation takes extra frames. Where that is cheap there is room
        # for the worst case; otherwise very short episodes push transitions out early.
        small = sum(leaf.nbytes for leaf in leaves(frame)) <= _SMALL_FRAME_BYTES
        least = self.lanes * (self.stack + 1) ** 2
        spare = capacity * self.stack + least if small else max(capacity // 100, least)
        if capacity + spare >= 2**31:
            raise UserError(f"a capacity of {capacity:,} is more than replay can hold. Lower it.")
        self.frames = Ring(capacity + spare, frame, device)

        record = {
            "frames": np.zeros((1, self.stack + 1), np.int32),
            "episode": np.zeros(1, np.int32),
            "action": np.zeros((1, *task.choices.shape[:-1]), np.int64),
            "reward": np.zeros(1, np.float32),
            "terminated": np.zeros(1, bool),
        }
        if task.has_masks:
            record["mask"] = record["next_mask"] = task.choices.exist[None]
        self.transitions = Ring(rows * self.lanes, record, device)
        self.extras = Ring(self.transitions.size, device=device)

        self.oldest = 0
        self._first_frame_of_row = np.zeros(rows, np.int64)
        self._latest_frames = np.zeros((self.lanes, self.stack + 1), np.int64)
        self._episode = np.zeros(self.lanes, np.int32)
        self._starting = np.ones(self.lanes, bool)
        self._layout, self._expected = frame, list[np.ndarray]()

    @property
    def nbytes(self) -> int:
        rings = self.frames, self.transitions
        return sum(ring.size * ring.row_bytes for ring in rings) + self._first_frame_of_row.nbytes

    def add(self, step: Step) -> None:
        if len(step.reward) != self.lanes:
            raise UserError(f"A step must have {self.lanes} rows, as task.num_envs says.")
        if self.extras.count != (self.transitions.count if step.extras else 0):
            raise UserError("Either every step has extras, or none does.")
        self._find_breaks(step)
        # Row e holds the numbers of the frames that make up lane e's observation and the next.
        numbers = self._latest_frames
        numbers[:, :-1] = numbers[:, 1:]
        if (starting := self._starting.nonzero()[0]).size:
            first = tree_map(lambda leaf: self._all_frames(leaf[starting]), step.observation)
            numbers[starting, :-1] = self._append(first).reshape(-1, self.stack)
            self._episode[starting] += 1
        numbers[:, -1] = self._append(self._latest_frame(step.next_observation))
        self._starting = step.terminated | step.truncated

        record = {
            "frames": numbers % self.frames.size,
            "episode": self._episode,
            "action": step.action,
            "reward": step.reward,
            "terminated": step.terminated,
        }
        if step.mask is not None and step.next_mask is not None:
            record |= {"mask": step.mask, "next_mask": step.next_mask}
        self._first_frame_of_row[self._row(self.transitions.count)] = numbers.min()
        self.transitions.append(record)
        if step.extras:
            self.extras.append(step.extras)

        self.oldest = max(self.oldest, self.transitions.count - self.transitions.size)
        first_frame_held = self.frames.count - self.frames.size
        while self._first_frame_of_row[self._row(self.oldest)] < first_frame_held:
            self.oldest += self.lanes

    def cut_episodes(self) -> None:
        """The next step starts a new episode in every lane."""
        self._starting = np.ones(self.lanes, bool)

    def batch_fields(self, first: Tensor, last: Tensor) -> dict[str, Any]:
        """What a `Batch` holds of the stretches from the places `first` to the places `last`."""
        fields = {
            "observation": self.observation(first),
            "action": self.transitions.take(first, "action"),
            "next_observation": self.observation(last, following=True),
        }
        if "mask" in self.transitions.data:
            fields["mask"] = self.transitions.take(first, "mask")
            fields["next_mask"] = self.transitions.take(last, "next_mask")
        return fields | ({"extras": self.extras.take(first)} if self.extras.count else {})

    def observation(self, places: Tensor, *, following: bool = False) -> Tree:
        """The transitions' observations, or those that followed them."""
        numbers = self.transitions.take(places, "frames").narrow(1, int(following), self.stack)
        frames = self.frames.take(numbers.flatten())
        if self.stack == 1:
            return frames
        return tree_map(lambda leaf: leaf.unflatten(0, (-1, self.stack)), frames)

    def state_dict(self) -> State:
        rows = self.transitions.count // self.lanes
        return super().state_dict() | {"first_frame_of_row": self._first_frame_of_row[:rows]}

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state)
        self._first_frame_of_row[: len(state["first_frame_of_row"])] = state["first_frame_of_row"]
        self._expected = []
        if count := self.transitions.count:
            places = torch.arange(count - self.lanes, count) % self.transitions.size
            latest = self.observation(places.to(self.frames.device), following=True)
            self._expected = [leaf.cpu().numpy() for leaf in leaves(latest)]

    def _find_breaks(self, step: Step) -> None:
        """A step shares frames with the one before, but only if it starts where that one ended."""
        now = leaves_like(self._layout, step.observation)
        following = leaves_like(self._layout, step.next_observation)
        for expected, given in zip(self._expected, now, strict=False):
            if (differs := expected != given).any():
                self._starting = self._starting | differs.reshape(self.lanes, -1).any(1)
        self._expected = [np.array(leaf) for leaf in following]
        for before, after in zip(now, following, strict=True) if self.stack > 1 else ():
            if not np.array_equal(before[:, 1:], after[:, :-1]):
                raise UserError(
                    f"With frame_stack={self.stack}, next_observation must be the observation "
                    "moved on by one frame."
                )

    def _row(self, transition: int) -> int:
        return transition % self.transitions.size // self.lanes

    def _append(self, frames: Tree) -> np.ndarray:
        first = self.frames.count
        self.frames.append(tree_map(lambda _, leaf: leaf, self._layout, frames))
        return np.arange(first, self.frames.count)

    def _latest_frame(self, observation: Tree) -> Tree:
        return observation if self.stack == 1 else tree_map(lambda x: x[:, -1], observation)

    def _all_frames(self, leaf: np.ndarray) -> np.ndarray:
        return leaf if self.stack == 1 else leaf.reshape(-1, *leaf.shape[2:])
