"""Migrations of the agent's settings, weights and training state. Each changes its argument.

An agent of format 1 keeps its Q-values, and goes on with the method that it was started with.
"""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

State = dict[str, Any]

# Format 1 held values linearly, as a stretch does far below its knee.
_NO_KNEE = 2.0**40
_NO_SAMPLE = {"rows": np.zeros(0), "place": [1, 0, 0], "settled": True}
_FIXED_GRID = {"adapting": False, "grids": {}}


def _config(config: State) -> None:
    algo = config["algo"]
    loss = algo.get("loss") or {}
    for part, name, key, value in (
        (algo, "agents.QAgent", "mistake_gap", None),
        (algo, "agents.RolloutAgent", "mistake_gap", None),
        (loss, "losses.CategoricalLoss", "clip", True),
        (loss.get("targets") or {}, "losses.Munchausen", "keep_bonus", True),
    ):
        if part.get("_target_") == f"deeprl.{name}":
            part[key] = value
    if algo.get("replay") is not None and algo["replay"].get("_target_", "") is None:
        ignored = algo.keys() & {"batch_size", "update_every", "gradient_steps"}
        algo |= dict.fromkeys(["replay", *ignored])


def _agent(stored: State) -> None:
    weights = stored["weights"]
    _layers(weights)
    if "largest_return" in weights:
        largest = weights.pop("largest_return")
        weights["scale"] = None if largest is None else {"unit": _unit(largest), "knee": _NO_KNEE}
    if weights.keys() >= {"Q", "grid"}:
        weights["states"] = _FIXED_GRID


def _checkpoint(stored: State) -> None:
    state = stored["agent"]
    _layers(state)
    if state.keys() >= {"learner", "rewards", "updated_at"}:
        largest = state["rewards"]["largest"]
        state["rewards"] |= {"unit": _unit(largest), "top_sizes": [largest] * 3}
        state["rewards"] |= {"first_rewards": np.zeros(0), "first_counts": [0, 0]}
        state |= {"stretch": {"knee": _NO_KNEE, "limit": inf}, "acted_on": None}
        if "replay" in state:
            state["replay"]["mistakes"] = np.zeros(0, bool)
    if state.keys() >= {"Q", "N", "next_action", "td_error"}:
        state["states"] = _FIXED_GRID


def _unit(largest_return: float) -> float | None:
    return largest_return / 5 or None


def _layers(node: Any) -> None:
    """The state of networks, wherever an agent keeps it."""
    if not isinstance(node, dict):
        return
    for key, value in list(node.items()):
        _layers(value)
        prefix, dot, name = str(key).rpartition(".")
        layer = prefix + dot
        sample = {f"{layer}_extra_state": _NO_SAMPLE}
        if name == "variance" and {f"{layer}count", f"{layer}scale"} <= node.keys():  # Standardized
            del node[key]
            node |= sample | {f"{layer}tail": node.pop(f"{layer}count") * 0}
        elif name == "extremes" and f"{layer}offset" in node:  # Patches
            node |= sample | {f"{layer}limit": value.new_tensor(inf)}
        elif name == "low" and f"{layer}high" in node and hasattr(value, "is_cpu"):  # BoxFeatures
            node |= sample
        elif name == "z" and any(str(x).startswith(f"{layer}logits.linear.") for x in node):
            node[f"{layer}prior"] = value * 0


FROM_FORMAT_1: dict[str, Callable[[State], None]] = {
    "config": _config,
    "agent": _agent,
    "checkpoint": _checkpoint,
}
