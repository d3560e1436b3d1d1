"""The replay buffer."""

import torch
from torch import Tensor

from deeprl.acceleration import fits_on
from deeprl.errors import UserError
from deeprl.experience import Experience
from deeprl.parts import Schedule, linear
from deeprl.replay.nstep import NStepWindow
from deeprl.replay.samplers import Sampler, UniformSampler, draw
from deeprl.replay.storage import Storage
from deeprl.types import Batch, Count, Share, State, Step, Steps, Task


class ReplayBuffer(Experience):
    """The last `capacity` transitions, drawn as batches of `n_step` returns.

    With `final_n_step`, n shrinks to that over `decay_steps` transitions: long returns carry a
    reward back quickly, and short ones are less noisy.

    With `first_capacity`, the capacity grows from that over `growth_steps` transitions: early play
    goes stale quickly, and late play holds rare states that must not be forgotten.

    Transitions lie on `device` if they fit there, and otherwise on the host.
    """

    checkpointed = ("storage", "sampler", "window")

    def __init__(
        self,
        task: Task,
        capacity: Count,
        gamma: Share | None = None,
        n_step: Count = 1,
        sampler: Sampler | None = None,
        device: torch.device | str = "cpu",
        final_n_step: Count | None = None,
        decay_steps: Steps = 0,
        first_capacity: Count | None = None,
        growth_steps: Steps = 0,
    ) -> None:
        self.storage = Storage(task, capacity, device)
        if not fits_on(device, self.storage.nbytes):
            self.storage = Storage(task, capacity, "cpu")
        self.device, self.wants_mistakes = self.storage.transitions.device, n_step > 1
        self.window = NStepWindow(self.storage, n_step, final_n_step, decay_steps)
        self._growth = min(first_capacity or capacity, capacity), capacity, growth_steps
        self._own_gamma = gamma
        self.use_gamma(self.gamma if gamma is None else gamma)
        self.sampler = sampler or UniformSampler()
        self.sampler.attach(self.storage.transitions.size, self.device)
        self._oldest, self._count = torch.zeros(2, dtype=torch.int64, device=self.device)
        self._advance_parts = Schedule(self)

    def __len__(self) -> int:
        count = self.storage.transitions.count
        return min(count - self.storage.oldest, round(linear(*self._growth, count)))

    @property
    def nbytes(self) -> int:
        return self.storage.nbytes

    def use_gamma(self, gamma: float) -> None:
        if self._own_gamma not in (None, gamma):
            raise UserError(f"gamma is {gamma} for the agent and {self._own_gamma} for its replay.")
        self.gamma = gamma
        self.window.discount_by(gamma)

    def add(self, step: Step, mistakes: Tensor | bool = False) -> None:
        self.storage.add(step)
        self.window.mark_latest(mistakes)
        self._publish_range()

    def sample(self, size: int) -> Batch:
        if not len(self):
            raise IndexError("The replay buffer is empty.")
        numbers, weight = draw(self.sampler, size, self._oldest, self._count)
        first, last, n_step_return, discount = self.window(numbers, self._count)
        fields = self.storage.batch_fields(first, last)
        return Batch(
            **fields, reward=n_step_return, discount=discount, weight=weight, number=numbers
        )

    def feedback(self, batch: Batch, priority: Tensor | None, mistakes: Tensor | None) -> None:
        assert batch.number is not None
        # Fetching priorities to the host would stall a GPU, so only if they are wanted.
        if priority is not None and type(self.sampler).prioritize is not Sampler.prioritize:
            self.sampler.prioritize(batch.number, priority.to(self.device))
        if mistakes is not None:
            self.window.mark(batch.number, mistakes.to(self.device))

    def cut_episodes(self) -> None:
        self.storage.cut_episodes()

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state)
        self._publish_range()

    def _publish_range(self) -> None:
        self._count.fill_(count := self.storage.transitions.count)
        self._oldest.fill_(oldest := count - len(self))
        self.sampler.track(oldest, count)
        self._advance_parts(count)
