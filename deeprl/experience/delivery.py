"""Experience that lies on the host, and reaches the learner's device one batch at a time."""

from collections.abc import Iterator

import torch
from torch import Tensor

from deeprl.acceleration import Inbox
from deeprl.experience.base import Experience, batch_fields
from deeprl.types import Batch, State, Step


class LatestStep(Experience):
    """No replay at all: the batch is the step just taken."""

    fleeting = True

    def __init__(self, device: torch.device) -> None:
        self.device, self._inbox = device, Inbox(device)

    def add(self, step: Step, mistakes: Tensor | bool = False) -> None:
        self._inbox.load(batch_fields(step, self.gamma))

    def sample(self, size: int) -> Batch:
        return Batch(**self._inbox.tensors)


class FromHost(Experience):
    """Serves the batches of a `source` that is too large for the GPU."""

    checkpointed = ("source",)

    def __init__(self, source: Experience, batch_size: int, device: torch.device) -> None:
        self.source, self._batch_size, self._inbox = source, batch_size, Inbox(device)
        self.device, self.gamma, self.wants_mistakes = device, source.gamma, source.wants_mistakes

    @property
    def nbytes(self) -> int:
        return self.source.nbytes

    def add(self, step: Step, mistakes: Tensor | bool = False) -> None:
        self.source.add(step, mistakes)

    def prepare(self, rounds: int) -> Iterator[None]:
        for _ in self.source.prepare(rounds):
            batch = self.source.sample(self._batch_size)
            self._inbox.load({name: x for name, x in batch._asdict().items() if x is not None})
            yield
            self.source.feedback(batch, *self._findings)

    def sample(self, size: int) -> Batch:
        return Batch(**self._inbox.tensors)

    def feedback(self, batch: Batch, priority: Tensor | None, mistakes: Tensor | None) -> None:
        self._findings = priority, mistakes  # a graph writes each update's into these same tensors

    def cut_episodes(self) -> None:
        self.source.cut_episodes()

    # A run may move between machines, so its state must not show where the source lay.
    def state_dict(self) -> State:
        return self.source.state_dict()

    def load_state_dict(self, state: State) -> None:
        self.source.load_state_dict(state)
