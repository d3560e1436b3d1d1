"""From format 2 to 3, in which an agent's state follows its actor, experience and learner."""

from typing import Any

from deeprl.errors import UserError
from deeprl.types import State


def _config(config: State) -> None:
    learner = config["algo"].get("learner") or {}
    if (share := learner.pop("decay_share", 1)) != 1:
        learner["steps"] = round(share * config["steps"])


def _checkpoint(stored: State) -> None:
    state = stored["agent"]
    if state.keys() >= {"policy", "attributes"}:
        raise UserError(
            "This checkpoint holds the attributes of your own parts in a form that no release "
            "wrote. Its agent still loads, and init_from=RUN trains on from it."
        )
    if state.keys() >= {"learner", "rewards", "updated_at"}:
        state["actor"] = {"policy": state.pop("policy"), "q": state.pop("acted_on")}
        state["experience"] = _experience(state)
        _learner(state["learner"], state.pop("rewards"), state.pop("stretch"))
    if state.keys() >= {"w", "encoder", "memory"}:
        names = "z", "q_old", "next", "largest_norm", "td_error"
        state |= zip(names, state.pop("memory"), strict=True)


def _experience(state: State) -> State:
    if "rollout" in state:
        return {"draws": state.pop("draws"), "steps": state.pop("rollout")}
    if "replay" not in state:  # each step was learnt from as it came, so no update is due
        state["updated_at"] = max(state["updated_at"], state["steps"])
        return {}
    replay = state.pop("replay")
    replay["window"] = {"mistakes": replay.pop("mistakes")}
    if "generator" in (sampler := replay["sampler"]):
        sampler["draws"] = {"generator": sampler.pop("generator")}
    return replay


def _learner(learner: State, rewards: State, stretch: State) -> None:
    first_steps, first_ends = rewards.pop("first_counts")
    learner["scale"] = rewards | {
        "stretch": stretch,
        "fixed_unit": rewards["unit"],
        "largest_sum": rewards["largest"],
        "first_rewards": rewards["first_rewards"].tolist(),
        "first_steps": first_steps,
        "first_ends": first_ends,
    }
    learner["descent"] = {"optimizer": learner.pop("optimizer"), "step": learner["step"] or 0}
    learner["monitor"] = learner.pop("metrics")
    for key in [key for key in learner if key.partition(".")[0] == "targets"]:
        learner[f"loss.{key}"] = learner.pop(key)


UPGRADES: dict[str, list[Any]] = {"config": [_config], "checkpoint": [_checkpoint]}
