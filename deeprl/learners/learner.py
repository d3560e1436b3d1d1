"""The learner: one gradient step at a time, and the target network."""

from collections.abc import Callable
from copy import deepcopy
from typing import Annotated, Any

import torch
from msgspec import Meta
from torch import Tensor, nn

from deeprl.errors import UserError
from deeprl.learners.optimizers import Adam, flush_subnormals
from deeprl.losses import Loss, LossTerms
from deeprl.parts.draws import Draws
from deeprl.parts.schedules import can_adapt, linear, ticks
from deeprl.types import Batch, Count, Positive, Share, State, Steps

_STEPS_BETWEEN_FLUSHES = 1024


class Learner:
    """Minimises `loss` over the weights of `network`.

    Every `target_period` environment steps the target network moves `target_mix` of the way to the
    network: 1 is a copy, and less is a soft update. With no period it is the network itself.
    Over `decay_share` of `steps`, the learning rate falls linearly to `lr * final_lr_share`.
    """

    def __init__(
        self,
        network: nn.Module,
        loss: Loss,
        optimizer: Callable[..., Any] = Adam,
        lr: Positive = 1e-3,
        target_period: Count | None = None,
        target_mix: Annotated[float, Meta(gt=0, le=1)] = 1.0,
        max_grad_norm: Positive | None = None,
        final_lr_share: Share = 1.0,
        decay_share: Share = 1.0,
        steps: Steps = 0,
    ) -> None:
        if target_period is None and target_mix != 1:
            raise UserError("a soft update needs a target network. Set algo.learner.target_period.")
        self.network, self.loss = network, loss
        self.target = network if target_period is None else deepcopy(network).requires_grad_(False)
        if hasattr(loss, "check"):
            loss.check(network, self.target)
        trained = nn.ModuleList(x for x in (network, loss) if isinstance(x, nn.Module))
        self._parameters = [p for p in trained.parameters() if p.requires_grad]
        try:
            self.optimizer = optimizer(self._parameters, lr=lr)
        except ValueError as error:  # torch's optimisers check their own ranges
            raise UserError(f"the optimizer cannot start. {error}.") from None
        self._target_period, self._target_mix = target_period, target_mix
        self._max_grad_norm = max_grad_norm
        self._lr_schedule = (lr, lr * final_lr_share, round(decay_share * steps))
        # A tensor, so that a replayed update sees it change.
        self._lr = torch.tensor(lr, device=self._parameters[0].device)
        self._share_lr()
        self._step: int | None = None
        self._latest: LossTerms | None = None
        self._restored_metrics: dict[str, float] = {}
        self._norm_before_clipping: Tensor | None = None

    def advance(self, step: int) -> None:
        """Bring the learning rate and the target network up to environment step `step`."""
        self._lr.fill_(linear(*self._lr_schedule, step))
        if self._target_period and self._step is None:
            self._move_target(1.0)  # for the input statistics gathered during warm-up
        elif self._target_period and (due := ticks(self._target_period, self._step or 0, step)):
            self._move_target(1 - (1 - self._target_mix) ** due)
        if ticks(_STEPS_BETWEEN_FLUSHES, self._step or 0, step):
            flush_subnormals(self.optimizer)
        self._step = step

    def can_adapt(self, step: int) -> bool:
        return can_adapt(*self._lr_schedule, step)

    @torch.enable_grad()
    def update(self, batch: Batch) -> LossTerms:
        terms = self.loss(self.network, self.target, batch)
        if not isinstance(terms, LossTerms) or terms.loss.shape != batch.reward.shape:
            raise UserError(
                f"{type(self.loss).__name__} must return LossTerms, with one loss for each of the "
                f"{len(batch.reward)} samples. The learner takes the mean."
            )
        loss = terms.loss if batch.weight is None else terms.loss * batch.weight
        for parameter in self._parameters:
            parameter.grad = None
        loss.mean().backward()
        if self._max_grad_norm is not None:
            self._norm_before_clipping = nn.utils.clip_grad_norm_(
                self._parameters, self._max_grad_norm
            )
        self.optimizer.step()
        priority = terms.error if terms.priority is None else terms.priority
        terms = terms._replace(priority=priority)
        self._latest = LossTerms._make(None if term is None else term.detach() for term in terms)
        return self._latest

    def components(self) -> list[Any]:
        """The objects whose code an update runs."""
        loss = self.loss.modules() if isinstance(self.loss, nn.Module) else [self.loss]
        targets = getattr(self.loss, "targets", None)
        return [
            self,
            *self.network.modules(),
            *self.target.modules(),
            *loss,
            targets,
            self.optimizer,
        ]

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
            "lr": float(self._lr),
        }

    def state_dict(self) -> State:
        return {
            "network": self.network.state_dict(),
            "target": None if self.target is self.network else self.target.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "step": self._step,
            "metrics": self.metrics(),
        } | {name: part.state_dict() for name, part in self._other_state().items()}

    def load_state_dict(self, state: State) -> None:
        self.network.load_state_dict(state["network"])
        if self.target is not self.network:
            self.target.load_state_dict(state["target"])
        self.optimizer.load_state_dict(state["optimizer"])
        self._share_lr()
        # torch's optimisers keep the stored layout, and kernels round differently in each layout.
        for parameter, moments in getattr(self.optimizer, "state", {}).items():
            for name, moment in moments.items():
                if isinstance(moment, Tensor) and moment.shape == parameter.shape:
                    moments[name] = parameter.detach().clone().copy_(moment)
        for name, part in self._other_state().items():
            part.load_state_dict(state[name])
        self._step, self._latest, self._restored_metrics = state["step"], None, state["metrics"]

    def _share_lr(self) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = self._lr

    @torch.no_grad()
    def _move_target(self, share: float) -> None:
        for old, new in zip(self.target.parameters(), self.network.parameters(), strict=True):
            old.copy_(new if share == 1 else old.lerp(new, share))
        for statistic, latest in zip(self.target.buffers(), self.network.buffers(), strict=True):
            statistic.copy_(latest)

    def _other_state(self) -> dict[str, Any]:
        """A loss and targets that have state, and the generators in them and in the network."""
        owners = {"loss": self.loss, "targets": getattr(self.loss, "targets", None)}
        found = {place: owner for place, owner in owners.items() if hasattr(owner, "state_dict")}
        for place, owner in [*self.network.named_modules(prefix="network"), *owners.items()]:
            for name, value in getattr(owner, "__dict__", {}).items():
                if isinstance(value, Draws):
                    found[f"{place}.{name}"] = value
        return found
