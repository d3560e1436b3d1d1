"""From the values of all actions to the value of a state, as the papers define it.

Values have the axes (sample, action). A distribution puts its atoms in front, and factored actions
put their dimensions before the last axis. Such an action is worth the mean of its parts, so each
part can be maximised alone (Seyde et al. 2023).
"""

import torch
from torch import Tensor


def allowed(q: Tensor, mask: Tensor | None) -> Tensor:
    return q if mask is None else torch.where(mask, q, -torch.inf)


def taken(q: Tensor, action: Tensor) -> Tensor:
    """Q(s, a), from Q(s, ·)."""
    parts = q.gather(-1, action.expand(q.shape[:-1]).unsqueeze(-1)).squeeze(-1)
    return parts.mean(-1) if action.ndim == 2 else parts


def expected(q: Tensor, policy: Tensor) -> Tensor:
    """Σ_a π(a | s) Q(s, a)."""
    parts = (policy * q).sum(-1)
    return parts.mean(-1) if policy.ndim == 3 else parts


def greedy(q: Tensor, mask: Tensor | None = None) -> Tensor:
    """argmax_a Q(s, a) over the allowed actions."""
    return allowed(q, mask).argmax(-1)


def max_value(q: Tensor, mask: Tensor | None = None) -> Tensor:
    """max_a Q(s, a) over the allowed actions."""
    return taken(q, greedy(q, mask))


def mistaken(q: Tensor, action: Tensor, mask: Tensor | None, tolerance: float) -> Tensor:
    """Whether max_a Q(s, a) − Q(s, action) exceeds the tolerance."""
    shortfall = allowed(q, mask).amax(-1, keepdim=True) - q
    return taken(shortfall, action) > tolerance


def lambda_returns(
    reward: Tensor, discount: Tensor, ended: Tensor, next_value: Tensor, trace_decay: float
) -> Tensor:
    """G = r + γ [(1 − λ) V(s') + λ G'], backwards along the first axis.

    Where an episode `ended`, or the rollout does, no G' follows and V(s') stands in for it.
    """
    returns = [next_value[-1]]
    for t in reversed(range(len(reward))):
        following = torch.where(ended[t], next_value[t], returns[-1])
        returns.append(reward[t] + discount[t] * next_value[t].lerp(following, trace_decay))
    return torch.stack(returns[:0:-1])
