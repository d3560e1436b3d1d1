"""Q-learning with a function approximator: DQN, its variants, and linear Q."""

from typing import Any

import torch

from deeprl.acceleration import Inbox
from deeprl.agents.network_agent import NetworkAgent, step_fields
from deeprl.errors import UserError
from deeprl.learners import Learner
from deeprl.losses import LossTerms, ReturnLoss
from deeprl.networks import QNetwork
from deeprl.policies import Policy
from deeprl.replay import ReplayBuffer
from deeprl.types import Batch, Count, Share, Step, Steps, Task


class QAgent(NetworkAgent):
    """After `warmup_steps` of random play, learns from `gradient_steps` batches of `replay` every
    `update_every` steps. With no replay, it learns from each step as it comes.
    """

    def __init__(
        self,
        task: Task,
        network: QNetwork,
        policy: Policy,
        learner: Learner,
        replay: ReplayBuffer | None = None,
        gamma: Share = 0.99,
        warmup_steps: Steps = 0,
        batch_size: Count = 64,
        update_every: Count = 4,
        gradient_steps: Count = 1,
        scale_rewards: bool = False,
        graphs: bool | None = None,
    ) -> None:
        super().__init__(
            task, network, policy, learner, gamma, warmup_steps, update_every, scale_rewards, graphs
        )
        if isinstance(learner.loss, ReturnLoss):
            raise UserError("ReturnLoss needs whole returns, which algo=pqn has. Use algo/loss=td.")
        self.replay = replay
        self._batch_size, self._gradient_steps = batch_size, gradient_steps
        self._delivered = Inbox(self._device)
        self._replay_on_device = _shares_device(replay, self._device)
        if replay is not None and self._replay_on_device:
            self._learn = self._graph("update", self._learn_from_replay, replay, replay.sampler)
        else:
            self._learn = self._graph("update", self._learn_from_delivery)

    def cut_episodes(self) -> None:
        if self.replay is not None:
            self.replay.cut_episodes()

    def replay_bytes(self) -> int:
        return 0 if self.replay is None else self.replay.nbytes

    def parts(self) -> dict[str, Any]:
        return super().parts() | ({} if self.replay is None else {"replay": self.replay})

    def _remember(self, step: Step) -> None:
        if self.replay is not None:
            self.replay.add(step)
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
                self.replay.prioritize(batch, self._unchecked.priority)

    def _learn_from_replay(self) -> LossTerms:
        assert self.replay is not None
        batch = self.replay.sample(self._batch_size)
        terms = self.learner.update(self._scaled(batch))
        self.replay.prioritize(batch, terms.priority)
        return terms

    def _learn_from_delivery(self) -> LossTerms:
        """For a batch from the host: a fresh step, or one from a replay too large for the GPU."""
        return self.learner.update(self._scaled(Batch(**self._delivered.tensors)))


def _shares_device(replay: ReplayBuffer | None, device: torch.device) -> bool:
    return replay is not None and replay.device.type == device.type
