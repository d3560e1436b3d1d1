"""Brings what an earlier release stored up to the current format, in memory.

Each file of a run has its own version, since resuming rewrites them one by one.
"""

from typing import Any, Literal

from deeprl.runs.migrations import format_1, format_2

Kind = Literal["config", "agent", "checkpoint"]


def upgraded(kind: Kind, stored: dict[str, Any], version: int) -> dict[str, Any]:
    for old, upgrades in (1, format_1.UPGRADES), (2, format_2.UPGRADES):
        if version <= old:
            for upgrade in upgrades.get(kind, ()):
                upgrade(stored)
    return stored
