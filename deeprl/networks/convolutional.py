"""Convolutional encoders."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import torch
from gymnasium.spaces import Box, Space
from torch import Tensor, nn

from deeprl.acceleration import Linear
from deeprl.errors import UnsupportedError, UserError
from deeprl.networks.encoder import Encoder
from deeprl.networks.pixels import Patches
from deeprl.spaces.observations import image_axes, is_image
from deeprl.types import Count

Precision = Literal["float32", "bfloat16"]
SHRINK_IMAGES = (
    "To shrink images, add "
    "'env.wrappers=[{_target_:gymnasium.wrappers.ResizeObservation,shape:[84,84]}]'."
)
_MOST_DENSE_WEIGHTS = 500_000_000


class ConvEncoder(Encoder):
    """Convolutions over patches, then one dense layer."""

    def __init__(
        self,
        patches: Patches,
        convolutions: Sequence[nn.Module],
        width: int,
        layer_norm: bool,
    ) -> None:
        super().__init__()
        self.input = patches
        self.convolutions = nn.Sequential(*convolutions)
        self.convolutions.to(memory_format=torch.channels_last)
        with torch.no_grad():
            blank = torch.zeros(1, patches.channels, patches.height, patches.width)
            inputs = self.convolutions(blank).numel()
        if inputs * width > _MOST_DENSE_WEIGHTS:
            raise UserError(
                f"these images are too large for {type(self).__name__}, whose dense layer would "
                f"have {inputs * width:,} weights. {SHRINK_IMAGES}"
            )
        self.dense = Linear(inputs, width)
        self.norm = nn.LayerNorm(width) if layer_norm else nn.Identity()
        self.features = width

    def observe(self, observation: Tensor) -> None:
        self.input.observe(observation)

    def forward(self, observation: Tensor) -> Tensor:
        x = self.input(observation)
        device, bfloat16 = "cuda" if x.is_cuda else "cpu", x.dtype == torch.bfloat16
        with torch.autocast(device, torch.bfloat16, bfloat16, cache_enabled=False):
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
        super().__init__(*_stack(space, 4, layers, normalize, precision), width, layer_norm)


class CompactCNN(ConvEncoder):
    """A small convolutional encoder for any image, with a fifth of the Nature CNN's arithmetic."""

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
        super().__init__(*_stack(space, patch, layers, normalize, precision), width, layer_norm)
        for layer in self.convolutions:
            if isinstance(layer, nn.Conv2d) and layer.bias is not None:
                nn.init.kaiming_normal_(layer.weight)
                nn.init.zeros_(layer.bias)


class ImpalaCNN(ConvEncoder):
    """For each of `filters`: a convolution, pooling by 2, and two residual blocks.

    This is the deep network of Espeholt et al. 2018. It takes about six times the Nature CNN's
    arithmetic, so it suits a GPU.
    """

    def __init__(
        self,
        observation_space: Space,
        filters: Sequence[Count] = (16, 32, 32),
        width: Count = 256,
        layer_norm: bool = True,
        normalize: bool = True,
        precision: Precision = "float32",
    ) -> None:
        space = _image_space(observation_space)
        patches = Patches(space, 1, 1, normalize, getattr(torch, precision))
        layers: list[nn.Module] = []
        for before, after in pairwise([patches.channels, *filters]):
            layers += [nn.Conv2d(before, after, 3, padding=1), nn.MaxPool2d(3, 2, padding=1)]
            layers += [_Residual(after), _Residual(after)]
        super().__init__(patches, [*layers, nn.ReLU()], width, layer_norm)


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(self.first(x.relu()).relu())


def _stack(
    space: Box,
    patch: int,
    layers: Sequence[tuple[int, int, int]],
    normalize: bool,
    precision: Precision,
) -> tuple[Patches, list[nn.Module]]:
    """Convolutions of the given (filters, kernel, stride), and patches large enough for them."""
    least_side = 1
    for _, kernel, stride in reversed(layers):
        least_side = (least_side - 1) * stride + kernel
    patches = Patches(space, patch, least_side, normalize, getattr(torch, precision))
    channels, modules = patches.channels, list[nn.Module]()
    for filters, kernel, stride in layers:
        modules += [nn.Conv2d(channels, filters, kernel, stride), nn.ReLU(True)]
        channels = filters
    return patches, modules


def _image_space(space: Space) -> Box:
    if not (isinstance(space, Box) and is_image(space)):
        raise UnsupportedError(f"a convolutional encoder needs images, not {space}.")
    return space
