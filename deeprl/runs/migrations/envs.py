"""Migrations of the environments' settings and state. Each changes its argument."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

_STOCK_IDS = re.compile(
    r"(Acrobot|Blackjack|CartPole|CliffWalking|FrozenLake|LunarLander|MountainCar|Taxi)-v\d+"
    r"|(deeprl|MinAtar)/.*"
)


def _is_stock(config: dict[str, Any]) -> bool:
    """Whether its environment is known to have Discrete actions, and any masks from reset on."""
    env = config["env"]
    known = config.get("suite") == "atari" or _STOCK_IDS.fullmatch(env["id"])
    return bool(known) and not env.get("wrappers") and not env.get("kwargs", {}).get("continuous")


def _pin_old_defaults(config: dict[str, Any]) -> None:
    env = config["env"]
    if _is_stock(config):
        # Neither setting matters to these, so the run can be compared with new ones.
        env["action_bins"] = None if env.get("action_bins", 3) == 3 else env["action_bins"]
    else:
        env.setdefault("masks", "reset")  # the agent was built without any that come otherwise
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
