"""What a simulator reports after a step, before it is recorded as a `Step`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deeprl.trees import Tree, tree_map

View = tuple[Tree, np.ndarray | None]
"""The observations of all slots, and their masks."""


def take_rows(view: View, slots: np.ndarray) -> View:
    return tree_map(lambda rows: None if rows is None else rows[slots], view)


def join_views(views: Sequence[View]) -> View:
    if len(views) == 1:
        return views[0]
    return tree_map(lambda *rows: None if rows[0] is None else np.concatenate(rows), *views)


@dataclass(slots=True)
class RawStep:
    """What one step did in every slot."""

    reached: View
    reward: np.ndarray
    scores: list[float]
    """The rewards as the environment paid them, before clipping or wrappers."""
    terminated: np.ndarray
    truncated: np.ndarray
    endings: dict[int, dict[str, float]]
    """For each slot whose episode is over, the numbers in its last info."""
    upcoming: View
    """As `reached`, but with the first state of any episode that has been started since."""
