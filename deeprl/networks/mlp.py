"""Fully connected layers."""

from collections.abc import Sequence

from gymnasium.spaces import Space
from torch import Tensor, nn

from deeprl.acceleration import Linear
from deeprl.networks.encoder import Encoder
from deeprl.networks.vectors import vector_input
from deeprl.trees import Tree
from deeprl.types import Count


class MLP(Encoder):
    """ReLU layers over standardised numbers and one-hot categories. With no widths, just those."""

    def __init__(
        self,
        observation_space: Space,
        widths: Sequence[Count] = (128, 128),
        layer_norm: bool = True,
        normalize: bool = True,
    ) -> None:
        super().__init__()
        self.input = vector_input(observation_space, normalize)
        self.features = self.input.features
        self.layers = nn.Sequential()
        for width in widths:
            self.layers.append(Linear(self.features, width))
            if layer_norm:
                self.layers.append(nn.LayerNorm(width))
            self.layers.append(nn.ReLU(inplace=True))
            self.features = width

    def observe(self, observation: Tree) -> None:
        self.input.observe(observation)

    def forward(self, observation: Tree) -> Tensor:
        return self.layers(self.input(observation))
