"""From features to one Q-value for each action."""

import torch
from torch import Tensor, nn

from deeprl.acceleration import Linear
from deeprl.types import NonNegative


class LinearHead(Linear):
    """Q(s, a) = w_a · φ(s) + b_a. `init_scale` multiplies torch's usual initial weights."""

    def __init__(
        self, features: int, actions: int, bias: bool = True, init_scale: NonNegative = 1.0
    ) -> None:
        super().__init__(features, actions, bias)
        with torch.no_grad():
            for parameter in self.parameters():
                parameter.mul_(init_scale)


class DuelingHead(nn.Module):
    """Q(s, a) = V(s) + A(s, a) − mean A(s, ·) (Wang et al. 2016)."""

    combine: Tensor

    def __init__(self, features: int, actions: int, init_scale: NonNegative = 0.1) -> None:
        super().__init__()
        self.value_and_advantages = LinearHead(features, 1 + actions, init_scale=init_scale)
        # The formula is linear in (V, A), and one product is cheaper than five small operations.
        self.register_buffer("combine", dueling_sum(torch.eye(1 + actions)), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        return self.value_and_advantages(features) @ self.combine


def dueling_sum(outputs: Tensor) -> Tensor:
    """V + A − mean A, where the second axis of `outputs` holds V and then each action's A."""
    value, advantage = outputs.split([1, outputs.shape[1] - 1], dim=1)
    return advantage + (value - advantage.mean(1, keepdim=True))
