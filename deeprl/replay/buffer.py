"""The replay buffer."""

import numpy as np
import torch

from deeprl.acceleration import fits_on
from deeprl.errors import UserError
from deeprl.parts.schedules import linear
from deeprl.replay.nstep import NStepWindow
from deeprl.replay.samplers import Sampler, UniformSampler
from deeprl.replay.storage import Storage
from deeprl.types import Batch, Count, Share, State, Step, Steps, Task

DEFAULT_GAMMA = 0.99


class ReplayBuffer:
    """The last `capacity` transitions, drawn as batches of `n_step` returns.

    With `final_n_step`, n shrinks to that over `decay_steps` transitions: long returns carry a
    reward back quickly, and short ones are less noisy.

    Transitions lie on `device` if they fit there, and otherwise on the host.
    """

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
    ) -> None:
        self.storage = Storage(task, capacity, device)
        if not fits_on(device, self.storage.nbytes):
            self.storage = Storage(task, capacity, "cpu")
        self.device = self.storage.transitions.device
        self.gamma, self.multi_step = gamma, n_step > 1
        self.window = NStepWindow(self.storage, n_step, DEFAULT_GAMMA if gamma is None else gamma)
        self._n_schedule = n_step, min(n_step, final_n_step or n_step), decay_steps
        self.sampler = sampler or UniformSampler()
        self.sampler.attach(self.storage.transitions.size, self.device)
        self._masked = task.has_masks
        self._oldest, self._count = torch.zeros(2, dtype=torch.int64, device=self.device)

    def __len__(self) -> int:
        return self.storage.transitions.count - self.storage.oldest

    @property
    def nbytes(self) -> int:
        """The memory that a full buffer takes."""
        return self.storage.nbytes

    def agree_on_gamma(self, gamma: float | None) -> float:
        """The one discount of this buffer and its agent, whichever of them was given it."""
        if gamma is not None and self.gamma not in (None, gamma):
            raise UserError(f"gamma is {gamma} for the agent and {self.gamma} for its replay.")
        self.gamma = next(x for x in (gamma, self.gamma, DEFAULT_GAMMA) if x is not None)
        self.window.discount_by(self.gamma)
        return self.gamma

    def add(self, step: Step, mistakes: np.ndarray | bool = False) -> None:
        """`mistakes` says which of the step's actions no earlier step's return may include."""
        first = self.storage.transitions.count % self.storage.transitions.size
        self.storage.add(step)
        self.window.mistakes[first : first + self.storage.lanes] = torch.as_tensor(mistakes)
        self._publish_range()

    def cut_episodes(self) -> None:
        """Call this if the environments were reset in mid-episode."""
        self.storage.cut_episodes()

    def sample(self, size: int) -> Batch:
        if not len(self):
            raise IndexError("The replay buffer is empty.")
        numbers, weight = self.sampler.sample(size, self._oldest, self._count)
        first, last, reward, discount = self.window(numbers, self._count)
        return Batch(
            observation=self.storage.observation(first),
            action=self.storage.field("action", first),
            reward=reward,
            discount=discount,
            next_observation=self.storage.observation(last, following=True),
            mask=self.storage.field("mask", first) if self._masked else None,
            next_mask=self.storage.field("next_mask", last) if self._masked else None,
            weight=weight,
            number=numbers,
        )

    def prioritize(self, batch: Batch, priority: torch.Tensor | None) -> None:
        """Tell the sampler what the learner made of a batch."""
        # Fetching priorities to the host would stall a GPU, so only if they are wanted.
        wanted = type(self.sampler).prioritize is not Sampler.prioritize
        if wanted and batch.number is not None and priority is not None:
            self.sampler.prioritize(batch.number, priority.to(self.device))

    def mark_mistakes(self, batch: Batch, mistakes: torch.Tensor) -> None:
        """Tell the buffer which of a batch's actions have turned out to be mistakes."""
        assert batch.number is not None
        places, mistakes = batch.number % self.storage.transitions.size, mistakes.to(self.device)
        self.window.mistakes.scatter_reduce_(0, places, mistakes, "amax", include_self=False)

    def state_dict(self) -> State:
        return {
            "storage": self.storage.state_dict(),
            "sampler": self.sampler.state_dict(),
            "mistakes": self.window.mistakes[: self.storage.transitions.count],
        }

    def load_state_dict(self, state: State) -> None:
        self.storage.load_state_dict(state["storage"])
        self.sampler.load_state_dict(state["sampler"])
        self.window.mistakes.zero_()[: len(state["mistakes"])] = torch.as_tensor(state["mistakes"])
        self._publish_range()

    def _publish_range(self) -> None:
        self._oldest.fill_(self.storage.oldest)
        self._count.fill_(count := self.storage.transitions.count)
        self.sampler.track(self.storage.oldest, count)
        self.window.limit(round(linear(*self._n_schedule, count)))
