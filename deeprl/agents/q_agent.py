"""Q-learning with a function approximator: DQN, its variants, and linear Q."""

from typing import Any

import numpy as np
import torch

from deeprl.acceleration import Inbox
from deeprl.agents.network_agent import NetworkAgent, step_fields
from deeprl.errors import UserError
from deeprl.learners import Learner
from deeprl.losses import LossTerms, ReturnLoss
from deeprl.networks import QNetwork
from deeprl.policies import Policy
from deeprl.replay import ReplayBuffer
from deeprl.replay.buffer import DEFAULT_GAMMA
from deeprl.spaces.actions import masked
from deeprl.targets import mistaken
from deeprl.types import Batch, Count, NonNegative, Share, Step, Steps, Task


class QAgent(NetworkAgent):
    """After `warmup_steps` of random play, learns from `gradient_steps` (1) batches of
    `batch_size` (64) from `replay` every `update_every` (4) steps. With no replay, it learns from
    each step as it comes.

    An action whose value lies more than `mistake_gap` below the best is a mistake, and n-step
    returns stop before it. It is judged when taken, and again whenever it is replayed.
    """

    def __init__(
        self,
        task: Task,
        network: QNetwork,
        policy: Policy,
        learner: Learner,
        replay: ReplayBuffer | None = None,
        gamma: Share | None = None,
        warmup_steps: Steps = 0,
        batch_size: Count | None = None,
        update_every: Count | None = None,
        gradient_steps: Count | None = None,
        scale_rewards: bool = False,
        graphs: bool | None = None,
        mistake_gap: NonNegative | None = 0.05,
    ) -> None:
        if replay is not None:
            gamma = replay.agree_on_gamma(gamma)
        elif batch_size or update_every or gradient_steps:
            raise UserError(
                "with no replay, each step is one update on that step alone, so batch_size, "
                "update_every and gradient_steps do not apply. Leave them out, or add a replay."
            )
        update_every = update_every or 4
        gamma = DEFAULT_GAMMA if gamma is None else gamma
        super().__init__(
            task, network, policy, learner, gamma, warmup_steps, update_every, scale_rewards, graphs
        )
        if isinstance(learner.loss, ReturnLoss):
            raise UserError("ReturnLoss needs whole returns, which algo=pqn has. Use algo/loss=td.")
        self.replay = replay
        self._mistake_gap = mistake_gap if replay is not None and replay.multi_step else None
        self._batch_size, self._gradient_steps = batch_size or 64, gradient_steps or 1
        self._delivered = Inbox(self._device)
        self._replay_on_device = _shares_device(replay, self._device)
        if replay is not None and self._replay_on_device:
            self._learn = self._update_graph(self._learn_from_replay, replay, replay.sampler)
        else:
            self._learn = self._update_graph(self._learn_from_delivery)

    def cut_episodes(self) -> None:
        if self.replay is not None:
            self.replay.cut_episodes()

    def replay_bytes(self) -> int:
        return 0 if self.replay is None else self.replay.nbytes

    def working_bytes(self) -> int:
        return self._working_bytes(self._task.num_envs if self.replay is None else self._batch_size)

    def parts(self) -> dict[str, Any]:
        return super().parts() | ({} if self.replay is None else {"replay": self.replay})

    def components(self) -> list[Any]:
        return super().components() + ([] if self.replay is None else [self.replay.sampler])

    def _remember(self, step: Step) -> None:
        if self.replay is not None:
            self.replay.add(step, self._mistakes_in(step))
        elif self.steps > self._warmup_steps:
            self._prepare_to_learn()
            self._delivered.load(step_fields(step, self._gamma))
            self._unchecked = self._learn()

    def _learn_rounds(self, rounds: int) -> None:
        if self.replay is None:
            return
        for _ in range(rounds * self._gradient_steps):
            if self._replay_on_device:
                self._unchecked = self._learn()
            else:
                batch = self.replay.sample(self._batch_size)
                self._delivered.load({k: v for k, v in batch._asdict().items() if v is not None})
                self._unchecked = self._learn()
                self._report(batch, Batch(**self._delivered.tensors), self._unchecked)

    def _learn_from_replay(self) -> LossTerms:
        assert self.replay is not None
        batch = self.replay.sample(self._batch_size)
        terms = self.learner.update(self._scaled(batch))
        self._report(batch, batch, terms)
        return terms

    def _report(self, batch: Batch, on_device: Batch, terms: LossTerms) -> None:
        """Tell replay what an update found out about a batch."""
        assert self.replay is not None
        self.replay.prioritize(batch, terms.priority)
        if self._mistake_gap is not None:
            with torch.no_grad():
                q = self.network(on_device.observation) if terms.all_q is None else terms.all_q
            mistakes = mistaken(q, on_device.action, on_device.mask, self._mistake_gap)
            self.replay.mark_mistakes(batch, mistakes)

    def _mistakes_in(self, step: Step) -> np.ndarray | bool:
        """By the values that its actions were chosen on. In warm-up there are none to go by."""
        if self._mistake_gap is None or self._acted_on is None:
            return self._mistake_gap is not None
        q = masked(self._acted_on, step.mask).reshape(step.action.size, -1)
        shortfall = q.max(1) - q[np.arange(len(q)), step.action.ravel()]
        return shortfall.reshape(len(step.action), -1).mean(1) > self._mistake_gap

    def _learn_from_delivery(self) -> LossTerms:
        """For a batch from the host: a fresh step, or one from a replay too large for the GPU."""
        return self.learner.update(self._scaled(Batch(**self._delivered.tensors)))


def _shares_device(replay: ReplayBuffer | None, device: torch.device) -> bool:
    return replay is not None and replay.device.type == device.type
