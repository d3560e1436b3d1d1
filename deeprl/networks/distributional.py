"""Heads that predict the whole distribution of the return. Their Q-value is its mean.

`distribution` gives a tensor with the axes (atom, sample, action), and what each atom stands for.
"""

from math import asinh
from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor, nn

from deeprl.errors import UserError
from deeprl.networks.heads import DuelingHead, LinearHead, dueling_sum
from deeprl.parts.draws import Draws
from deeprl.types import Finite, NonNegative

Atoms = Annotated[int, Meta(ge=2, le=4096)]


class AtomLayer(nn.Module):
    """`atoms` outputs for each action, as (sample, action, atom). Dueling acts on each atom."""

    def __init__(
        self, features: int, actions: int, atoms: int, dueling: bool, init_scale: float
    ) -> None:
        super().__init__()
        self._atoms, self._dueling = atoms, dueling
        self.linear = LinearHead(features, (dueling + actions) * atoms, init_scale=init_scale)

    def forward(self, features: Tensor) -> Tensor:
        outputs = self.linear(features).unflatten(1, (-1, self._atoms))
        return dueling_sum(outputs) if self._dueling else outputs


class CategoricalHead(nn.Module):
    """A probability for each of `atoms` returns z from `low` to `high` (Bellemare et al. 2017).

    They are evenly spaced, or with `logarithmic` evenly in asinh z, which covers any size of
    return with the same relative precision.
    """

    predicts = "categorical"
    z: Tensor
    prior: Tensor

    def __init__(
        self,
        features: int,
        actions: int,
        atoms: Atoms = 51,
        low: Finite = -10.0,
        high: Finite = 10.0,
        dueling: bool = True,
        init_scale: NonNegative = 0.1,
        logarithmic: bool = False,
    ) -> None:
        super().__init__()
        if low >= high:
            raise UserError(f"the head's low={low} must lie below its high={high}.")
        self.logits = AtomLayer(features, actions, atoms, dueling, init_scale)
        z, prior = torch.linspace(low, high, atoms), torch.zeros(atoms)
        if logarithmic:
            x = torch.linspace(asinh(low), asinh(high), atoms)
            # Far atoms start out so unlikely that they add nothing to the mean.
            z, prior = x.sinh(), -1.5 * x.abs()
        # Stored with the weights, which mean nothing without them.
        self.register_buffer("z", z)
        self.register_buffer("prior", prior)

    def distribution(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self._probabilities(features).movedim(-1, 0), self.z

    def forward(self, features: Tensor) -> Tensor:
        return self._probabilities(features) @ self.z

    def _probabilities(self, features: Tensor) -> Tensor:
        return (self.logits(features) + self.prior).softmax(-1)


class QuantileHead(nn.Module):
    """The return's quantiles at the midpoints τ of `quantiles` equal shares (QR-DQN)."""

    predicts = "quantile"
    tau: Tensor

    def __init__(
        self,
        features: int,
        actions: int,
        quantiles: Atoms = 16,
        dueling: bool = True,
        init_scale: NonNegative = 0.1,
    ) -> None:
        super().__init__()
        self.theta = AtomLayer(features, actions, quantiles, dueling, init_scale)
        self.register_buffer("tau", _midpoints(quantiles), persistent=False)

    def quantiles(self, features: Tensor) -> Tensor:
        return self.theta(features).movedim(-1, 0)

    def distribution(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.quantiles(features), self.tau

    def forward(self, features: Tensor) -> Tensor:
        return self.theta(features).mean(-1)


class ImplicitQuantileHead(nn.Module):
    """Z_τ(s, ·) = f(ψ(s) ⊙ φ(τ)), with φ(τ) = ReLU(W cos(π i τ) + b) (IQN).

    Learning draws `samples` values of τ for each state. Q is the mean over `quantiles` fixed
    midpoints, so that the same state always gets the same action.
    """

    predicts = "quantile"
    checkpointed = ("draws",)
    tau: Tensor
    frequencies: Tensor

    def __init__(
        self,
        features: int,
        actions: int,
        samples: Atoms = 8,
        quantiles: Atoms = 32,
        cosines: Atoms = 64,
        dueling: bool = True,
        init_scale: NonNegative = 0.1,
    ) -> None:
        super().__init__()
        self._samples, self.draws = samples, Draws()
        self.embedding = nn.Linear(cosines, features)
        # φ starts near 1. As noise in τ, it would drown the small differences between actions.
        with torch.no_grad():
            self.embedding.weight.mul_(0.1)
            self.embedding.bias.fill_(1.0)
        self.f = (DuelingHead if dueling else LinearHead)(features, actions, init_scale=init_scale)
        self.register_buffer("tau", _midpoints(quantiles), persistent=False)
        self.register_buffer("frequencies", torch.pi * torch.arange(cosines), persistent=False)

    def quantiles(self, features: Tensor) -> Tensor:
        # f is affine, so φ can go onto its weights, which saves a copy of the batch for each τ.
        size = features.shape[1]
        images = self.f(torch.eye(size + 1, size, device=features.device))
        weight, bias = images[:-1] - images[-1], images[-1]
        return features @ (self._phi(self.tau).transpose(1, 2) * weight) + bias

    def distribution(self, features: Tensor) -> tuple[Tensor, Tensor]:
        tau = self.draws.uniform(self._samples, len(features), like=features)
        return self.f(features * self._phi(tau)), tau

    def forward(self, features: Tensor) -> Tensor:
        return self.f(features * self._phi(self.tau).mean(0))  # f is linear

    def _phi(self, tau: Tensor) -> Tensor:
        return self.embedding((tau.unsqueeze(-1) * self.frequencies).cos()).relu()


def _midpoints(count: int) -> Tensor:
    return ((torch.arange(count) + 0.5) / count).unsqueeze(1)
