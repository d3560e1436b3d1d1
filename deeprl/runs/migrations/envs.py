"""Migrations of the environments' settings and state. Each changes its argument."""

from collections.abc import Callable
from typing import Any

import numpy as np


def _pin_old_defaults(config: dict[str, Any]) -> None:
    env = config["env"]
    env.setdefault("masks", "reset")  # its agents were built without those that come otherwise
    # Format 1 gave each action name of an MDP file its own number, however many there were.
    if env["id"] == "deeprl/MDP-v0":
        env.setdefault("kwargs", {})["numbered_by_name"] = True


def _join_workers(checkpoint: dict[str, Any]) -> None:
    """Format 1 had a state for each worker. Now there is one, with a stream of seeds for each."""
    stored = checkpoint["envs"]
    parts = stored.get("workers", [stored])
    outcomes = zip(*(part["outcome"] for part in parts), strict=True)
    checkpoint["envs"] = {
        "steps": stored["steps"],
        "randoms": [part["random"] for part in parts],
        "longest_episode": 0,
        "seeds": [seed for part in parts for seed in part["seeds"]],
        "actions": [actions for part in parts for actions in part["actions"]],
        "outcome": [np.concatenate(arrays) for arrays in outcomes],
    }


FROM_FORMAT_1: dict[str, Callable[[dict[str, Any]], None]] = {
    "config": _pin_old_defaults,
    "checkpoint": _join_workers,
}
