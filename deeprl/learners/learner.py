"""The learner: one gradient step at a time, and the target network."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from torch import Tensor, nn

from deeprl.errors import UserError
from deeprl.learners.optimizers import Adam
from deeprl.losses import Loss, LossTerms
from deeprl.schedules import linear, ticks
from deeprl.types import Batch, Count, Positive, Share, State, Steps


class Learner:
    """Minimises `loss` over the weights of `network`.

    The target network is a copy taken every `target_period` environment steps, or the network
    itself if that is None. Over `steps` steps the learning rate falls in a straight line from
    `lr` to `lr * final_lr_share`.
    """

    def __init__(
        self,
        network: nn.Module,
        loss: Loss,
        optimizer: Callable[..., Any] = Adam,
        lr: Positive = 1e-3,
        target_period: Count | None = None,
        max_grad_norm: Positive | None = None,
        final_lr_share: Share = 1.0,
        steps: Steps = 0,
    ) -> None:
        self.network, self.loss = network, loss
        self.target = network if target_period is None else deepcopy(network).requires_grad_(False)
        self._parameters = [p for p in network.parameters() if p.requires_grad]
        try:
            self.optimizer = optimizer(self._parameters, lr=lr)
        except ValueError as error:  # torch's optimisers check their own ranges
            raise UserError(f"the optimizer cannot start. {error}.") from None
        self._target_period, self._max_grad_norm = target_period, max_grad_norm
        self._lr_schedule = (lr, lr * final_lr_share, steps)
        self._step: int | None = None
        self._latest: LossTerms | None = None
        self._restored_metrics: dict[str, float] = {}
        self._norm_before_clipping: Tensor | None = None

    def advance(self, step: int) -> None:
        """Bring the learning rate and the target network up to environment step `step`."""
        for group in self.optimizer.param_groups:
            group["lr"] = linear(*self._lr_schedule, step)
        period = self._target_period
        # The first copy brings along the input statistics gathered during warm-up.
        if period and (self._step is None or ticks(period, self._step, step)):
            self.target.load_state_dict(self.network.state_dict())
        self._step = step

    def update(self, batch: Batch) -> LossTerms:
        terms = self.loss(self.network, self.target, batch)
        loss = terms.loss if batch.weight is None else terms.loss * batch.weight
        for parameter in self._parameters:
            parameter.grad = None
        loss.mean().backward()
        if self._max_grad_norm is not None:
            self._norm_before_clipping = nn.utils.clip_grad_norm_(
                self._parameters, self._max_grad_norm
            )
        self.optimizer.step()
        self._latest = terms._replace(loss=terms.loss.detach())
        return self._latest

    def metrics(self) -> dict[str, float]:
        """Figures of the latest update. Reading them waits for the device."""
        if self._latest is None:
            return dict(self._restored_metrics)
        norm = self._norm_before_clipping
        if norm is None:
            norm = nn.utils.get_total_norm([p.grad for p in self._parameters if p.grad is not None])
        return {
            "loss": float(self._latest.loss.mean()),
            "q": float(self._latest.q.mean()),
            "td_error": float(self._latest.error.abs().mean()),
            "grad_norm": float(norm),
            "lr": self.optimizer.param_groups[0]["lr"],
        }

    def state_dict(self) -> State:
        return {
            "network": self.network.state_dict(),
            "target": None if self.target is self.network else self.target.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "step": self._step,
            "metrics": self.metrics(),
        }

    def load_state_dict(self, state: State) -> None:
        self.network.load_state_dict(state["network"])
        if self.target is not self.network:
            self.target.load_state_dict(state["target"])
        self.optimizer.load_state_dict(state["optimizer"])
        # torch's optimisers keep the stored layout, and kernels round differently in each layout.
        for parameter, moments in getattr(self.optimizer, "state", {}).items():
            for name, moment in moments.items():
                if isinstance(moment, Tensor) and moment.shape == parameter.shape:
                    moments[name] = parameter.detach().clone().copy_(moment)
        self._step, self._latest, self._restored_metrics = state["step"], None, state["metrics"]
