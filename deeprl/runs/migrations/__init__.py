"""Brings what an earlier release stored up to the current format, in memory.

Each file of a run has its own version, since resuming rewrites them one by one.
"""

from typing import Any, Literal

from deeprl.runs.migrations import agent_parts, agents, envs, training

Kind = Literal["config", "agent", "checkpoint"]


def upgraded(kind: Kind, stored: dict[str, Any], version: int) -> dict[str, Any]:
    if version < 2:
        for part in agents, envs, training:
            if upgrade := part.FROM_FORMAT_1.get(kind):
                upgrade(stored)
    if version < 3 and (upgrade := agent_parts.FROM_FORMAT_2.get(kind)):
        upgrade(stored)
    return stored
