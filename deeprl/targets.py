"""The value of the next state, as the papers define it."""

import torch
from torch import Tensor


def allowed(q: Tensor, mask: Tensor | None) -> Tensor:
    return q if mask is None else torch.where(mask, q, -torch.inf)


def taken(q: Tensor, action: Tensor) -> Tensor:
    """Q(s, a), from Q(s, ·)."""
    return q.gather(-1, action.unsqueeze(-1)).squeeze(-1)


def max_value(q: Tensor, mask: Tensor | None = None) -> Tensor:
    """max_a Q(s, a) over the allowed actions."""
    return allowed(q, mask).amax(-1)


def double_value(q_choose: Tensor, q_value: Tensor, mask: Tensor | None = None) -> Tensor:
    """Q_value(s, argmax_a Q_choose(s, a)), which curbs the maximum's upward bias."""
    return taken(q_value, allowed(q_choose, mask).argmax(-1))
