"""From format 1 to 2. Each function changes its argument.

An agent of format 1 keeps its Q-values, and goes on with the method that it was started with.
"""

import re
from math import inf
from typing import Any

import numpy as np

from deeprl.types import State

# Format 1 held values linearly, as a stretch does far below its knee.
_NO_KNEE = 2.0**40
_NO_SAMPLE = {"rows": np.zeros(0), "place": [1, 0, 0], "settled": True}
_FIXED_GRID = {"adapting": False, "grids": {}}
_STOCK_IDS = re.compile(
    r"(Acrobot|Blackjack|CartPole|CliffWalking|FrozenLake|LunarLander|MountainCar|Taxi)-v\d+"
    r"|(deeprl|MinAtar)/.*"
)


def _algo_settings(config: State) -> None:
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


def _weights(stored: State) -> None:
    weights = stored["weights"]
    _layers(weights)
    if "largest_return" in weights:
        largest = weights.pop("largest_return")
        weights["scale"] = None if largest is None else {"unit": _unit(largest), "knee": _NO_KNEE}
    if weights.keys() >= {"Q", "grid"}:
        weights["states"] = _FIXED_GRID


def _agent_state(stored: State) -> None:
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


def env_settings(config: State) -> None:
    config.setdefault("eval", {})["env"] = {"id": None, "kwargs": {}}
    env = config["env"]
    # These are known to have Discrete actions, and any masks from reset on.
    is_stock = config.get("suite") == "atari" or _STOCK_IDS.fullmatch(env["id"])
    if is_stock and not env.get("wrappers") and not env.get("kwargs", {}).get("continuous"):
        # Neither setting matters to these, so the run can be compared with new ones.
        env["action_bins"] = None if env.get("action_bins", 3) == 3 else env["action_bins"]
    else:
        env.setdefault("masks", "reset")  # the agent was built without any that come otherwise
    # Format 1 gave each action name of an MDP file its own number, however many there were.
    if env["id"] == "deeprl/MDP-v0":
        env.setdefault("kwargs", {})["numbered_by_name"] = True


def env_state(checkpoint: State) -> None:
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


def _run_state(state: State) -> None:
    state["recorder"]["info"] = {}
    state["episodes"] = {"rows": 0}  # the fewest that episodes.csv may have; they were not counted
    state["last"]["pictures"] = state["envs"]["steps"] if state["final"] else -1
    state["global_random"] = {"torch": state["global_random"]} if "global_random" in state else {}
    state["unanswered"], state["unreported"] = None, {}


UPGRADES: dict[str, list[Any]] = {
    "config": [_algo_settings, env_settings],
    "agent": [_weights],
    "checkpoint": [_agent_state, env_state, _run_state],
}
