"""Observations that hold images beside other things."""

from collections.abc import Callable
from typing import Any

import torch
from gymnasium.spaces import Space, Tuple
from torch import Tensor, nn

from deeprl.acceleration import Linear
from deeprl.networks.convolutional import CompactCNN, Precision
from deeprl.networks.encoder import Encoder
from deeprl.networks.mlp import MLP
from deeprl.spaces.observations import is_image, space_tree
from deeprl.trees import Tree, leaves, leaves_like
from deeprl.types import Count


class Mixed(Encoder):
    """An `image` encoder for each image, one layer over all the rest, and one that joins them."""

    def __init__(
        self,
        observation_space: Space,
        image: Callable[..., Encoder] = CompactCNN,
        width: Count = 256,
        layer_norm: bool = True,
        normalize: bool = True,
        precision: Precision = "float32",
    ) -> None:
        super().__init__()
        self._layout = space_tree(observation_space)
        spaces = leaves(self._layout)
        self._is_image = [is_image(space) for space in spaces]
        options = {"layer_norm": layer_norm, "normalize": normalize}
        parts = [
            MLP(Tuple(part), [width], layer_norm, normalize)
            if isinstance(part, tuple)
            else image(part, width=width, precision=precision, **options)
            for part in self._grouped(spaces)
        ]
        self.parts: Any = nn.ModuleList(parts)
        self.join = Linear(sum(part.features for part in parts), width)
        self.norm = nn.LayerNorm(width) if layer_norm else nn.Identity()
        self.features = width

    def observe(self, observation: Tree) -> None:
        for part, x in self._pair(observation):
            part.observe(x)

    def forward(self, observation: Tree) -> Tensor:
        features = torch.cat([part(x) for part, x in self._pair(observation)], dim=1)
        return self.norm(self.join(features)).relu()

    def _pair(self, observation: Tree) -> list[tuple[Encoder, Tree]]:
        inputs = self._grouped(leaves_like(self._layout, observation))
        return list(zip(self.parts, inputs, strict=True))

    def _grouped(self, items: list[Any]) -> list[Any]:
        """Each image, then a tuple of the rest if there is any."""
        pairs = list(zip(items, self._is_image, strict=True))
        rest = tuple(item for item, image in pairs if not image)
        return [item for item, image in pairs if image] + [rest] * bool(rest)
