"""Exploration by noise on the weights (Fortunato et al. 2018)."""

import torch
from torch import Tensor, nn

from deeprl.acceleration import linear
from deeprl.parts.draws import Draws


class NoisyLinear(nn.Module):
    """y = (μ + σ ⊙ ε) x, with factorised noise ε = f(ε_out) f(ε_in)ᵀ and f(e) = sgn(e) √|e|.

    `mean` is the layer μ, and σ starts at `noise` / √inputs. Each call draws new noise, and there
    is none in evaluation mode.
    """

    checkpointed = ("draws",)

    def __init__(self, mean: nn.Linear, noise: float = 0.5) -> None:
        super().__init__()
        self.mean, self.draws = mean, Draws()
        sigma = noise / mean.in_features**0.5
        self.sigma_weight = nn.Parameter(torch.full_like(mean.weight, sigma))
        self.sigma_bias = nn.Parameter(mean.weight.new_full((mean.out_features,), sigma))

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return self.mean(x)
        sizes = [self.mean.in_features, self.mean.out_features]
        e = self.draws.normal(sum(sizes), like=self.sigma_bias)
        e_in, e_out = e.abs().sqrt().copysign(e).to(x.dtype).split(sizes)
        # The same as adding noise to each weight, without building that matrix.
        return self.mean(x).addcmul(linear(x * e_in, self.sigma_weight, self.sigma_bias), e_out)


def add_noise(network: nn.Module, parts: list[str], noise: float) -> None:
    """Make the last linear layer of each named part noisy."""
    for part in parts:
        layers = network.get_submodule(part).named_modules(prefix=part)
        for name, layer in [pair for pair in layers if isinstance(pair[1], nn.Linear)][-1:]:
            network.set_submodule(name, NoisyLinear(layer, noise))
