"""Images of any size and channel order, laid out for fast convolutions."""

from math import prod

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor, nn
from torch.nn import functional as F

from deeprl.spaces import bounds, image_axes

_CALIBRATION_FRAMES = 4_000
_CALIBRATED_RANGE = 8.0


class Patches(nn.Module):
    """Moves each `patch` x `patch` square of pixels into the channels, and scales it.

    A convolution with stride `patch` equals one with stride 1 over this, which runs several times
    faster. With `normalize`, the mean of the first few thousand images is subtracted, so that the
    background vanishes. Without it, the space's bounds map to 0 and 1.
    """

    count: Tensor
    total: Tensor
    extremes: Tensor
    offset: Tensor
    scale: Tensor

    def __init__(
        self, space: Box, patch: int, least_side: int, normalize: bool, dtype: torch.dtype
    ) -> None:
        super().__init__()
        axes = image_axes(space.shape)
        others = [axis for axis in range(len(space.shape)) if axis not in axes]
        self._channels_first = [0, *(axis + 1 for axis in (*others, *axes))]
        self._size = [space.shape[axis] for axis in axes]
        self._patch, self._normalize, self._dtype = patch, normalize, dtype
        self.height, self.width = (max(-(-side // patch), least_side) for side in self._size)
        self.channels = prod(space.shape[axis] for axis in others) * patch**2

        low, high, bounded = bounds(space)
        least, span = (low.min(), np.ptp([low, high]) or 1.0) if bounded.all() else (0.0, 1.0)
        shape = (self.height, self.width, self.channels)
        self.register_buffer("scale", torch.tensor(1 / span, dtype=torch.float32))
        self.register_buffer("offset", torch.full(shape, -least / span, dtype=torch.float32))
        self.register_buffer("count", torch.tensor(0))
        self.register_buffer("total", torch.zeros(shape))
        self.register_buffer("extremes", torch.tensor([torch.inf, -torch.inf]))
        # bfloat16 holds every byte exactly, but other pixels must be scaled before rounding.
        self._scaling_dtype = dtype if np.dtype(space.dtype).itemsize == 1 else torch.float32

    def observe(self, images: Tensor) -> None:
        if not self._normalize or self.count >= _CALIBRATION_FRAMES:
            return
        x = self._rearrange(images).float()
        self.count += len(x)
        self.total += x.sum(0)
        self.extremes[0].clamp_(max=images.min())
        self.extremes[1].clamp_(min=images.max())
        if (span := self.extremes[1] - self.extremes[0]) > 0:
            self.scale.copy_(_CALIBRATED_RANGE / span)
        # Rounded as the fast path will round them, so that both precisions see the same input.
        self.scale.copy_(self.scale.to(self._scaling_dtype))
        self.offset.copy_((-self.total / self.count * self.scale).to(self._scaling_dtype))

    def forward(self, images: Tensor) -> Tensor:
        x = self._rearrange(images).to(self._scaling_dtype, copy=True)
        torch.addcmul(self.offset.to(x.dtype), x, self.scale.to(x.dtype), out=x)
        return x.to(self._dtype).permute(0, 3, 1, 2)

    def _rearrange(self, images: Tensor) -> Tensor:
        """To (batch, height, width, channels)."""
        batch, patch = len(images), self._patch
        x = images.permute(self._channels_first).reshape(batch, -1, *self._size)
        right, bottom = self.width * patch - self._size[1], self.height * patch - self._size[0]
        x = (F.pad(x, (0, right, 0, bottom)) if right or bottom else x).contiguous()
        if patch * x.element_size() == 4:
            x = x.view(torch.int32)  # a patch's row moves as one word: four times fewer copies
        x = x.view(batch, -1, self.height, patch, self.width, x.shape[-1] // self.width)
        x = x.permute(0, 2, 4, 1, 3, 5).reshape(batch, self.height, self.width, -1)
        return x.contiguous().view(images.dtype)
