"""The latest steps, with their λ-returns as targets."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from deeprl.errors import UserError
from deeprl.experience.base import Experience, batch_fields
from deeprl.learners import Learner
from deeprl.parts import Draws
from deeprl.parts.ring import Ring
from deeprl.spaces.observations import allocator
from deeprl.targets import lambda_returns, max_value, mistaken
from deeprl.trees import leaves, tree_map
from deeprl.types import Batch, Step, Task


class Rollout(Experience):
    """Holds the last `length` steps. A round of learning is one shuffled pass over them.

    Each sample's reward is its whole λ-return, by the learner's target network. λ is `trace_decay`.
    A return stops before an action whose value lies more than `mistake_gap` below the best.
    """

    whole_returns = True
    checkpointed = ("_draws", "_steps")

    def __init__(
        self,
        task: Task,
        learner: Learner,
        length: int,
        batch_size: int,
        trace_decay: float = 0.65,
        mistake_gap: float | None = 0.05,
        seed: int = 0,
    ) -> None:
        if batch_size > length:
            raise UserError(f"batch_size={batch_size} exceeds the rollout, update_every={length}.")
        self._task, self._learner, self.device = task, learner, learner.device
        self._trace_decay, self._mistake_gap = trace_decay, mistake_gap
        self._draws, self._batches = Draws(seed), length // batch_size
        self._steps = Ring(-(-length // task.num_envs) * task.num_envs, device=self.device)
        self._returns = torch.zeros(self._steps.size, device=self.device)
        self._picked = torch.zeros(batch_size, dtype=torch.int64, device=self.device)

    @property
    def nbytes(self) -> int:
        observation = allocator(self._task.observation_space, 1)()
        return 2 * self._steps.size * sum(leaf.nbytes for leaf in leaves(observation))

    def add(self, step: Step, mistakes: Tensor | bool = False) -> None:
        ended = step.terminated | step.truncated
        self._steps.append(batch_fields(step, self.gamma) | {"ended": ended})

    def prepare(self, rounds: int) -> Iterator[None]:
        self._work_out_returns()
        for _ in range(rounds):
            order = self._draws.permutation(self._steps.size, self.device)
            for picked in order.split(len(self._picked))[: self._batches]:
                self._picked.copy_(picked)
                yield

    def sample(self, size: int) -> Batch:
        names = [name for name in self._steps.data if name not in ("reward", "discount", "ended")]
        fields = {name: self._steps.take(self._picked, name) for name in names}
        returns = self._returns.index_select(0, self._picked)
        return Batch(**fields, reward=returns, discount=torch.zeros_like(returns))

    def cut_episodes(self) -> None:
        # Written anew, since a checkpoint counts on a ring's rows never changing.
        if chunks := [rows for _, rows in self._steps.chunks()]:
            held = tree_map(lambda *parts: np.concatenate(parts), *chunks)
            held["ended"][-self._task.num_envs :] = True
            self._steps.append(held)

    @torch.no_grad()
    def _work_out_returns(self) -> None:
        steps, lanes, scale = self._steps, self._task.num_envs, self._learner.scale
        places = (steps.count + torch.arange(steps.size, device=self.device)) % steps.size
        chunks = (steps.take(x, "next_observation") for x in places.split(len(self._picked)))
        next_q = torch.cat([self._learner.target(chunk) for chunk in chunks])
        next_mask = steps.take(places, "next_mask") if self._task.has_masks else None
        stops = steps.take(places, "ended")
        if self._mistake_gap is not None and not scale.overrated:
            next_action = steps.take(places, "action").roll(-lanes, 0)
            stops |= mistaken(next_q, next_action, next_mask, self._mistake_gap)
        next_value = max_value(next_q, next_mask) * scale.unit
        reward, discount = (
            scale.limited(steps.take(places, "reward")),
            steps.take(places, "discount"),
        )
        reward, discount, stops, next_value = (
            column.view(-1, lanes) for column in (reward, discount, stops, next_value)
        )
        returns = lambda_returns(reward, discount, stops, next_value, self._trace_decay)
        self._returns[places] = returns.flatten()
