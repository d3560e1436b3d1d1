"""Does an agent learn, tell truncation from termination, obey masks, and resume exactly?"""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from deeprl.runs.launch import train
from deeprl.runs.run import Progress, Run
from deeprl.runs.trust import foreign_packages
from deeprl.testing.probes import ID, PROBES, MaskedActionError, ProbeEnv


class AgentCheckError(AssertionError):
    """`check_agent` found faults. `failures` has the advice for each failed check."""

    def __init__(self, failures: dict[str, str]) -> None:
        lines = [f"- {name}: {text}" for name, text in failures.items()]
        super().__init__("\n".join(["The agent failed these checks:", *lines]))
        self.failures = failures


class _PowerCutError(Exception):
    pass


def check_agent(
    *overrides: str,
    config_dir: str | os.PathLike[str] | None = None,
    steps: int = 20_000,
    observations: Literal["vector", "discrete"] = "vector",
    **settings: Any,
) -> list[str]:
    """Train an algorithm, given as to `deeprl.train`, for `steps` steps on each probe.

    Returns the names of the checks, or raises `AgentCheckError` with all that failed and why.
    """
    vector = observations == "vector"
    with TemporaryDirectory() as scratch:

        def train_on(probe: str, folder: str, **more: Any) -> Run:
            limit = PROBES[probe].time_limit
            fixed: dict[str, Any] = {
                "env": "gym",
                "env.id": ID,
                "env.kwargs": {"probe": probe, "vector": vector, "max_episode_steps": limit},
                "steps": steps,
                "device": "cpu",
                "eval": {"every": None, "episodes": 1},
                "log": {"quiet": True, "clip": False, "every": steps // 18 or 1},
                "run_dir": Path(scratch, folder),
            }
            return train(
                "recipe=fast", *overrides, config_dir=config_dir, **fixed | settings | more
            )

        outcomes = {name: _learning_fault(name, train_on, vector) for name in PROBES}
        outcomes["resume"] = _resume_fault(train_on, steps)
    if failures := {name: fault for name, fault in outcomes.items() if fault}:
        raise AgentCheckError(failures)
    return list(outcomes)


def _learning_fault(name: str, train_on: Callable[..., Run], vector: bool) -> str | None:
    probe = PROBES[name]
    try:
        agent = (run := train_on(name, name)).agent
    except MaskedActionError:
        return f"It took a masked action. {probe.advice}"
    for state, best in probe.best.items():
        if (name, state) == ("trap", 0) and (agent.agent.on_policy or _still_falls_often(run)):
            continue
        observation, info = ProbeEnv(name, vector).show(state)
        if (action := agent.act(observation, info.get("action_mask"))) != best:
            return (
                f"In state {state} it takes action {action}, not {best} "
                f"(its q_values are {agent.q_values(observation)}). {probe.advice}"
            )
    return None


def _still_falls_often(run: Run) -> bool:
    """Then the agent is right to keep away from the trap."""
    returns = run.episodes["return"]
    late = returns[-len(returns) // 4 :]
    return bool(late[late != 1].mean() < 2)


def _resume_fault(train_on: Callable[..., Run], steps: int) -> str | None:
    # The checkpoint comes early, while exploration still shows, and at an odd step, in mid-episode.
    probe, every = "termination", steps // 9 | 1

    def cut(progress: Progress) -> None:
        if progress.step > 1.5 * every:
            raise _PowerCutError

    whole = train_on(probe, "whole", checkpoint={"every": None})
    try:
        resumed = train_on(probe, "cut", checkpoint={"every": every}, callbacks=[cut])
    except _PowerCutError:
        folder, trust = whole.path.with_name("cut"), foreign_packages(whole.settings)
        resumed = train(resume=folder, trust=trust, checkpoint={"every": None})

    def outcome(run: Run) -> list[bytes]:
        columns = [run.episodes[name].tobytes() for name in ("step", "return")]
        return [*columns, (run.path / "agent.safetensors").read_bytes()]

    if outcome(whole) == outcome(resumed):
        return None
    return (
        "A run that was stopped and resumed ended differently from one that was not. state_dict() "
        "must hold all that training changes, and every random draw must come from a generator in "
        "it that the `seed` argument started."
    )
