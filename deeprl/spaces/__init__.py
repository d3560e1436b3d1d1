"""What follows from a Gymnasium space: its arrays, its actions and its stored form."""

from deeprl.spaces.arrays import (
    allocator,
    array_dtype,
    as_array,
    bounds,
    category_counts,
    space_tree,
)
from deeprl.spaces.enumeration import Enumeration, is_countable
from deeprl.spaces.images import image_axes, is_image
from deeprl.spaces.serialization import space_from_data, space_to_data

__all__ = [
    "Enumeration",
    "allocator",
    "array_dtype",
    "as_array",
    "bounds",
    "category_counts",
    "image_axes",
    "is_countable",
    "is_image",
    "space_from_data",
    "space_to_data",
    "space_tree",
]
