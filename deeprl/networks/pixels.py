"""Images of any size and channel order, laid out for fast convolutions."""

from math import prod

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor

from deeprl.networks.calibrated import Calibrated
from deeprl.networks.calibration import nonzero_median
from deeprl.spaces.observations import bounds, image_axes

_CALIBRATION_FRAMES = 4_000
_CALIBRATED_RANGE = 8.0
_LIMIT = 4 * _CALIBRATED_RANGE
_HOT_PIXEL, _SLACK = 100.0, 4.0


class Patches(Calibrated):
    """Moves each `patch` x `patch` square of pixels into the channels, and scales it.

    A convolution with stride `patch` equals one with stride 1 over this, which runs several times
    faster. With `normalize`, the background is subtracted, and without it, the space's bounds map
    to 0 and 1.

    For bytes, the background is the mean of the first few thousand images. Other pixels can take
    any value, so they are scaled by medians over a sample of the whole run, and clipped.
    """

    sources: Tensor
    words: Tensor
    count: Tensor
    total: Tensor
    extremes: Tensor
    offset: Tensor
    scale: Tensor
    limit: Tensor

    def __init__(
        self, space: Box, patch: int, least_side: int, normalize: bool, dtype: torch.dtype
    ) -> None:
        super().__init__(prod(space.shape))
        self._calibrating, self._dtype = normalize, dtype
        sources = _patch_sources(space.shape, patch, least_side)
        self.height, self.width, self.channels = sources.shape
        # Where bytes move in aligned fours, they move as words: four times fewer copies.
        self._shape, self._is_bytes = space.shape, np.dtype(space.dtype).itemsize == 1
        aligned = prod(space.shape) % 4 == 0 and _in_aligned_fours(sources)
        self._as_words = self._is_bytes and aligned
        self.register_buffer("sources", sources.flatten(), persistent=False)
        self.register_buffer("words", sources.flatten()[::4] // 4, persistent=False)

        low, high, bounded = bounds(space)
        least, span = (low.min(), np.ptp([low, high]) or 1.0) if bounded.all() else (0.0, 1.0)
        shape = (self.height, self.width, self.channels)
        self.register_buffer("scale", torch.tensor(1 / span, dtype=torch.float32))
        self.register_buffer("offset", torch.full(shape, -least / span, dtype=torch.float32))
        self.register_buffer("count", torch.tensor(0))
        self.register_buffer("total", torch.zeros(shape))
        self.register_buffer("extremes", torch.tensor([torch.inf, -torch.inf]))
        self.register_buffer("limit", torch.tensor(torch.inf))
        # bfloat16 holds every byte exactly, but other pixels must be scaled before rounding.
        self._scaling_dtype = dtype if self._is_bytes else torch.float32

    def observe(self, images: Tensor) -> None:
        if self._calibrating and self._is_bytes:
            self._average(images)
        elif self._calibrating:
            super().observe(images)

    def calibrate(self, rows: np.ndarray, settled: bool) -> None:
        background = np.median(rows, 0)
        contrast = abs(rows - background)
        peaks, usual = contrast.max(1), np.quantile(contrast, 0.99, axis=1, method="lower")
        peak = nonzero_median(np.where((usual > 0) & (peaks > _HOT_PIXEL * usual), usual, peaks))
        old_scale = float(self.scale)
        scale = _CALIBRATED_RANGE / float(peak) if peak else old_scale
        image = torch.from_numpy(background).view(1, *self._shape).to(self.scale.device)
        offset = -scale * self._rearrange(image)[0]
        moved = float((offset - self.offset * scale / old_scale).abs().max()) > _LIMIT / 2
        if not settled or moved or not 1 / _SLACK < scale / old_scale < _SLACK:
            self.scale.fill_(scale)
            self.offset.copy_(offset)
            self.limit.fill_(_LIMIT)

    def _average(self, images: Tensor) -> None:
        # Remembered on the host, since reading the count would stall a GPU at every step.
        self._calibrating = self._calibrating and int(self.count) < _CALIBRATION_FRAMES
        if not self._calibrating:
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
        if not self._is_bytes:
            x = x.clamp_(-self.limit, self.limit)
        return x.to(self._dtype).permute(0, 3, 1, 2)

    def _rearrange(self, images: Tensor) -> Tensor:
        """To (batch, height, width, channels)."""
        x = images.flatten(1).contiguous()
        if self._as_words and not torch.compiler.is_exporting():
            x = x.view(torch.int32).gather(1, self.words.expand(len(x), -1)).view(images.dtype)
        else:
            x = x.gather(1, self.sources.expand(x.shape[0], -1))
        return x.view(-1, self.height, self.width, self.channels)


def _patch_sources(shape: tuple[int, ...], patch: int, least_side: int) -> Tensor:
    """For each (row, column, channel) of the patches, its place in the flattened image."""
    axes = image_axes(shape)
    places = torch.arange(prod(shape)).view(shape).movedim(axes, (-2, -1))
    places = places.reshape(-1, *places.shape[-2:])
    for axis in (2, 1):
        side = places.shape[axis]
        patches = max(-(-side // patch), least_side)
        padded = torch.arange(patches * patch).clamp(max=side - 1)  # repeats the edge
        places = places.index_select(axis, padded).unflatten(axis, (patches, patch))
    return places.permute(1, 3, 0, 2, 4).flatten(2)


def _in_aligned_fours(sources: Tensor) -> bool:
    if sources.numel() % 4:
        return False
    fours = sources.reshape(-1, 4)
    return torch.equal(fours, fours[:, :1] // 4 * 4 + torch.arange(4))
