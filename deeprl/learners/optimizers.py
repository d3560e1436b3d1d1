"""An Adam that starts at once, and a way to keep any optimiser fast."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from deeprl.types import NonNegative, Positive, Share, State


class Adam:
    """The AdamW optimiser: torch's fused kernel, without `torch.optim.Optimizer` around it.

    That class imports torch's compiler, which takes about as long as learning CartPole does.
    """

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: Positive = 1e-3,
        betas: tuple[Share, Share] = (0.9, 0.999),
        eps: Positive = 1e-8,
        weight_decay: NonNegative = 0.0,
    ) -> None:
        self._params: list[Any] = list(params)
        self.param_groups = [{"lr": lr}]
        self._options: dict[str, Any] = {
            "beta1": betas[0],
            "beta2": betas[1],
            "eps": eps,
            "weight_decay": weight_decay,
        }
        self._step = torch.zeros((), device=self._params[0].device)
        self._state: State = {
            "exp_avgs": [torch.zeros_like(p) for p in self._params],
            "exp_avg_sqs": [torch.zeros_like(p) for p in self._params],
            "state_steps": [self._step] * len(self._params),
        }

    @torch.no_grad()
    def step(self) -> None:
        self._step += 1
        torch._fused_adamw_(
            self._params,
            [torch.zeros_like(p) if p.grad is None else p.grad for p in self._params],
            **self._state,
            **self._options,
            lr=self.param_groups[0]["lr"],
            max_exp_avg_sqs=[],
            amsgrad=False,
            maximize=False,
        )

    def state_dict(self) -> State:
        return dict(self._state)

    def load_state_dict(self, state: State) -> None:
        for name, tensors in self._state.items():
            for tensor, stored in zip(tensors, state[name], strict=True):
                tensor.copy_(stored)


def flush_subnormals(optimizer: Any) -> None:
    """The moments of a dead unit decay to subnormal numbers and stay there, which is slow."""
    for moment in tree_leaves(optimizer.state_dict()):
        if isinstance(moment, Tensor) and moment.is_cpu and moment.is_floating_point():
            values = moment.detach()
            torch.hardshrink(values, torch.finfo(values.dtype).tiny, out=values)
