"""Migrations of the run's own settings, logs and clocks. Each changes its argument."""

from collections.abc import Callable
from typing import Any


def _upgrade_config(config: dict[str, Any]) -> None:
    config.setdefault("eval", {})["env"] = {"id": None, "kwargs": {}}


def _upgrade_checkpoint(state: dict[str, Any]) -> None:
    state["recorder"]["info"] = {}
    state["episodes"] = {"rows": 0}  # the fewest that episodes.csv may have; they were not counted
    state["last"]["pictures"] = state["envs"]["steps"] if state["final"] else -1
    state["global_random"] = {"torch": state["global_random"]} if "global_random" in state else {}
    state["unanswered"], state["unreported"] = None, {}


FROM_FORMAT_1: dict[str, Callable[[dict[str, Any]], None]] = {
    "config": _upgrade_config,
    "checkpoint": _upgrade_checkpoint,
}
