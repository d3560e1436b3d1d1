"""Telling images from other arrays."""

import numpy as np
from gymnasium import spaces


def image_axes(shape: tuple[int, ...]) -> tuple[int, int]:
    """The height and width axes of an image. All its other axes count as channels."""
    if len(shape) == 2:
        return 0, 1
    first, middle, last = shape[-3:]
    channels_last = first == middle or (middle != last and last < first)
    height = len(shape) - (3 if channels_last else 2)
    return height, height + 1


def is_image(space: spaces.Space) -> bool:
    if not isinstance(space, spaces.Box) or not 2 <= len(space.shape) <= 4:
        return False
    side = min(space.shape[axis] for axis in image_axes(space.shape))
    # A small matrix of floats is more likely a table of features than a picture.
    return side >= (32 if len(space.shape) == 2 and np.dtype(space.dtype).kind == "f" else 7)
