"""Losses on the expected return."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from deeprl.losses.base import LossTerms
from deeprl.losses.bootstrapping import BootstrappingLoss, Targets, check_head
from deeprl.targets import taken
from deeprl.types import Batch


class TDLoss(BootstrappingLoss):
    """The temporal-difference loss of DQN.

    ½δ², where δ = Q(s, a) − (r + γ max Q⁻(s', ·)). With `huber`, linear beyond |δ| = 1.
    """

    def __init__(
        self,
        double: bool = False,
        huber: bool = False,
        targets: Targets | None = None,
        cautious: bool = False,
    ) -> None:
        super().__init__(double, targets, cautious)
        self.huber = huber

    def __call__(self, online: nn.Module, target: nn.Module, batch: Batch) -> LossTerms:
        with torch.no_grad():
            next_q = target(batch.next_observation)
            reward, follow = self.backup(online, target, batch, next_q)
            y = reward + batch.discount * follow(next_q)
        return _regress(online(batch.observation), batch.action, y, self.huber)


class ReturnLoss:
    """½ (Q(s, a) − G)², for batches whose reward is a whole return G, such as a λ-return."""

    def __init__(self, huber: bool = False) -> None:
        self.huber = huber

    def check(self, online: nn.Module, target: nn.Module) -> None:
        check_head(self, "mean", online)

    def __call__(self, online: nn.Module, target: nn.Module, batch: Batch) -> LossTerms:
        return _regress(online(batch.observation), batch.action, batch.reward, self.huber)


def _regress(all_q: Tensor, action: Tensor, y: Tensor, huber: bool) -> LossTerms:
    q = taken(all_q, action)
    loss = F.huber_loss(q, y, reduction="none", delta=1.0 if huber else torch.inf)
    return LossTerms(loss, error=q.detach() - y, q=q.detach(), all_q=all_q)
