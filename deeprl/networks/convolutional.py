"""Convolutional encoders."""

from collections.abc import Sequence
from typing import Literal

import torch
from gymnasium.spaces import Box, Space
from torch import Tensor, nn

from deeprl.errors import UnsupportedError
from deeprl.networks.encoder import Encoder
from deeprl.networks.pixels import Patches
from deeprl.spaces import image_axes, is_image
from deeprl.types import Count

Precision = Literal["float32", "bfloat16"]


class ConvEncoder(Encoder):
    """Convolutions of the given (filters, kernel, stride) over patches, then one dense layer."""

    def __init__(
        self,
        space: Box,
        patch: int,
        layers: Sequence[tuple[int, int, int]],
        width: int,
        layer_norm: bool,
        normalize: bool,
        precision: Precision,
    ) -> None:
        super().__init__()
        self._bfloat16 = precision == "bfloat16"
        least_side = 1
        for _, kernel, stride in reversed(layers):
            least_side = (least_side - 1) * stride + kernel
        self.input = Patches(space, patch, least_side, normalize, getattr(torch, precision))

        channels, sides = self.input.channels, [self.input.height, self.input.width]
        self.convolutions = nn.Sequential()
        for filters, kernel, stride in layers:
            self.convolutions.extend([nn.Conv2d(channels, filters, kernel, stride), nn.ReLU(True)])
            channels, sides = filters, [(side - kernel) // stride + 1 for side in sides]
        self.convolutions.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.dense = nn.Linear(channels * sides[0] * sides[1], width)
        self.norm = nn.LayerNorm(width) if layer_norm else nn.Identity()
        self.features = width

    def observe(self, observation: Tensor) -> None:
        self.input.observe(observation)

    def forward(self, observation: Tensor) -> Tensor:
        x = self.input(observation)
        with torch.autocast("cuda" if x.is_cuda else "cpu", torch.bfloat16, self._bfloat16):
            x = self.dense(self.convolutions(x).permute(0, 2, 3, 1).flatten(1))
        return self.norm(x.float()).relu()


class NatureCNN(ConvEncoder):
    """The network of Mnih et al. 2015. Images under 36 pixels a side are padded."""

    def __init__(
        self,
        observation_space: Space,
        width: Count = 512,
        layer_norm: bool = False,
        normalize: bool = False,
        precision: Precision = "float32",
    ) -> None:
        # 2x2 over patches of 4 is the paper's 8x8 with stride 4.
        layers = [(32, 2, 1), (64, 4, 2), (64, 3, 1)]
        space = _image_space(observation_space)
        super().__init__(space, 4, layers, width, layer_norm, normalize, precision)


class CompactCNN(ConvEncoder):
    """A fifth of the Nature CNN's arithmetic. Any image becomes about 21 patches a side."""

    def __init__(
        self,
        observation_space: Space,
        filters: tuple[Count, Count, Count] = (16, 32, 32),
        width: Count = 256,
        layer_norm: bool = True,
        normalize: bool = True,
        precision: Precision = "float32",
    ) -> None:
        space = _image_space(observation_space)
        side = max(space.shape[axis] for axis in image_axes(space.shape))
        patch = max(1, round(side / 21))
        stride = 2 if side / patch >= 15 else 1
        layers = [(filters[0], 1, 1), (filters[1], 3, stride), (filters[2], 3, 1)]
        super().__init__(space, patch, layers, width, layer_norm, normalize, precision)
        for layer in self.convolutions:
            if isinstance(layer, nn.Conv2d) and layer.bias is not None:
                nn.init.kaiming_normal_(layer.weight)
                nn.init.zeros_(layer.bias)


def _image_space(space: Space) -> Box:
    if not (isinstance(space, Box) and is_image(space)):
        raise UnsupportedError(f"a convolutional encoder needs images, not {space}.")
    return space
