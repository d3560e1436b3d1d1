"""The one way for any part to have state, metrics and a schedule."""

from deeprl.parts.draws import Draws
from deeprl.parts.part import Part, Schedule, all_metrics, all_parts
from deeprl.parts.schedules import linear, ticks

__all__ = ["Draws", "Part", "Schedule", "all_metrics", "all_parts", "linear", "ticks"]
