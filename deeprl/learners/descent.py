"""Gradient descent: the optimiser, its learning rate, and clipping."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from deeprl.errors import UserError
from deeprl.learners.optimizers import flush_subnormals
from deeprl.parts import Part
from deeprl.parts.schedules import can_adapt, linear, ticks
from deeprl.types import State

_STEPS_BETWEEN_FLUSHES = 1024


class Descent(Part):
    """Trains the weights of those `parts` that are torch modules."""

    checkpointed = ("optimizer", "_step")

    def __init__(
        self,
        parts: Iterable[Any],
        optimizer: Callable[..., Any],
        lr_schedule: tuple[float, float, int],
        max_grad_norm: float | None,
    ) -> None:
        modules = nn.ModuleList(part for part in parts if isinstance(part, nn.Module))
        self._parameters = [p for p in modules.parameters() if p.requires_grad]
        self._lr_schedule, self._max_grad_norm, self._step = lr_schedule, max_grad_norm, 0
        try:
            self.optimizer = optimizer(self._parameters, lr=lr_schedule[0])
        except ValueError as error:  # torch's optimisers check their own ranges
            raise UserError(f"the optimizer cannot start. {error}.") from None
        # A tensor, so that a recorded update sees it change.
        self.lr = torch.tensor(lr_schedule[0], device=self._parameters[0].device)
        self._share_lr()
        self._norm_before_clipping: Tensor | None = None

    @property
    def env_step(self) -> int:
        return self._step

    def zero_grad(self) -> None:
        for parameter in self._parameters:
            parameter.grad = None

    def step(self) -> None:
        if (limit := self._max_grad_norm) is not None:
            self._norm_before_clipping = nn.utils.clip_grad_norm_(self._parameters, limit)
        self.optimizer.step()

    def advance(self, step: int) -> None:
        self.lr.fill_(linear(*self._lr_schedule, step))
        if ticks(_STEPS_BETWEEN_FLUSHES, self._step, step):
            flush_subnormals(self.optimizer)
        self._step = step

    def can_adapt(self, step: int) -> bool:
        return can_adapt(*self._lr_schedule, step)

    def grad_norm(self) -> Tensor:
        if self._norm_before_clipping is not None:
            return self._norm_before_clipping
        return nn.utils.get_total_norm([p.grad for p in self._parameters if p.grad is not None])

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state)
        self._share_lr()
        # torch's optimisers keep the stored layout, and kernels round differently in each layout.
        for parameter, moments in getattr(self.optimizer, "state", {}).items():
            for name, moment in moments.items():
                if isinstance(moment, Tensor) and moment.shape == parameter.shape:
                    moments[name] = parameter.detach().clone().copy_(moment)

    def _share_lr(self) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = self.lr
