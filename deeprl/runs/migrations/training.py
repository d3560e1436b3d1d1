"""Migrations of the run's own settings, logs and clocks. Each changes its argument."""

from collections.abc import Callable
from typing import Any


def _upgrade_checkpoint(state: dict[str, Any]) -> None:
    state["recorder"]["info"] = {}
    state["episodes"] = {"rows": 0}  # the fewest that episodes.csv may have; they were not counted


FROM_FORMAT_1: dict[str, Callable[[dict[str, Any]], None]] = {"checkpoint": _upgrade_checkpoint}
