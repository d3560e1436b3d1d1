"""The actor: from observations to actions."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from deeprl.acceleration import Inbox
from deeprl.errors import diverged
from deeprl.learners.value_scale import ValueScale
from deeprl.networks import QNetwork
from deeprl.networks.q_network import set_training
from deeprl.parts import Part, Schedule
from deeprl.policies import Policy
from deeprl.policies.base import refuse_counts
from deeprl.targets import mistaken
from deeprl.trees import Tree
from deeprl.types import Batch, Step, Task


class Actor(Part):
    """Acts at random for `warmup_steps`, and then by `policy` on the network's Q-values.

    It calls an action a mistake if its value lies more than `mistake_gap` below the best. That
    stops once values prove overrated, so that real outcomes, however bad, can correct them.
    """

    checkpointed = ("policy", "_q")

    def __init__(
        self,
        task: Task,
        network: QNetwork,
        policy: Policy,
        scale: ValueScale,
        warmup_steps: int = 0,
        mistake_gap: float | None = None,
    ) -> None:
        refuse_counts(policy)
        self.policy, self._network, self._scale = policy, network, scale
        self._warmup_steps, self._gap = warmup_steps, mistake_gap
        self._all_equal = np.zeros((task.num_envs, *task.choices.shape))
        self._inbox = Inbox(next(network.parameters()).device)
        self.forward: Callable[[], Tensor] = torch.no_grad()(lambda: network(self._inbox.tensors))
        self._q: np.ndarray | None = None  # the values behind the actions under way
        self._advance_parts = Schedule(self)

    def look_at(self, observation: Tree) -> Tree:
        """Take the observations to act on, and give them as tensors on the network's device."""
        set_training(self._network, True)
        self._inbox.load(observation)
        return self._inbox.tensors

    def choose(self, mask: np.ndarray | None, step: int) -> np.ndarray:
        """One action for each of those observations."""
        self._advance_parts(step)
        if step < self._warmup_steps:
            return self.policy(self._all_equal, mask)
        self._q = self.forward().cpu().numpy().copy()
        if not np.isfinite(q := self._q * self._scale.unit).all():
            raise diverged("A Q-value", step)
        return self.policy(q, mask)

    def mistakes_in(self, step: Step) -> Tensor | bool:
        """Which of the actions just taken were mistakes. In warm-up, all count as such."""
        q, self._q = self._q, None
        if self._gap is None or self._scale.overrated:
            return False
        if q is None:
            return True
        mask = None if step.mask is None else torch.tensor(step.mask)
        return mistaken(torch.from_numpy(q), torch.from_numpy(step.action), mask, self._gap)

    @torch.no_grad()
    def judge(self, batch: Batch, q: Tensor | None) -> Tensor | None:
        """Which of a batch's actions are mistakes by the current Q-values, `q` if known."""
        if self._gap is None:
            return None
        q = self._network(batch.observation) if q is None else q
        return mistaken(q, batch.action, batch.mask, self._gap) & self._scale.credible
