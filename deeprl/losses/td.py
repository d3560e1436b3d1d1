"""The temporal-difference loss of Q-learning."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from deeprl.targets import double_value, max_value, taken
from deeprl.types import Batch


class LossTerms(NamedTuple):
    """One value of each for every sample."""

    loss: Tensor
    error: Tensor
    """Its size is the sample's priority."""
    q: Tensor


class Loss(Protocol):
    def __call__(self, online: nn.Module, target: nn.Module, batch: Batch) -> LossTerms: ...


class TDLoss:
    """½δ², where δ = Q(s, a) − (r + γ max Q⁻(s', ·)).

    With `double` the online network chooses the next action (van Hasselt et al. 2016).
    With `huber` the loss grows linearly beyond |δ| = 1.
    """

    def __init__(self, double: bool = False, huber: bool = False) -> None:
        self.double = double
        self._linear_beyond = 1.0 if huber else torch.inf

    def __call__(self, online: nn.Module, target: nn.Module, batch: Batch) -> LossTerms:
        with torch.no_grad():
            next_q = target(batch.next_observation)
            if self.double:
                next_value = double_value(online(batch.next_observation), next_q, batch.next_mask)
            else:
                next_value = max_value(next_q, batch.next_mask)
            y = batch.reward + batch.discount * next_value

        q = taken(online(batch.observation), batch.action)
        loss = F.huber_loss(q, y, reduction="none", delta=self._linear_beyond)
        return LossTerms(loss, error=q.detach() - y, q=q.detach())
