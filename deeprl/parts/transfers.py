"""Filling tensors on any device, without making the host wait for a GPU."""

from typing import Any

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor


def zeros(shape: tuple[int, ...], dtype: DTypeLike, device: torch.device) -> Tensor:
    """On the host they take no memory until written, so a size can still be refused."""
    if device.type == "cpu":
        return torch.from_numpy(np.zeros(shape, dtype))
    return torch.from_numpy(np.zeros(0, dtype)).new_zeros(shape, device=device)


def write(place: Tensor | np.ndarray, values: Any) -> None:
    """`place[...] = values`, from the host. A GPU takes them once its earlier work is done."""
    if isinstance(place, np.ndarray):
        place[...] = values
        return
    staged = torch.empty(place.shape, dtype=place.dtype, pin_memory=place.is_cuda)
    staged.numpy()[...] = values
    place.copy_(staged, non_blocking=True)
