"""Writes reference.md from conf/. A test fails if the two differ."""

import re
from pathlib import Path

from deeprl.config.catalog import CONF, described, parts

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """\
# Config reference

This page lists the settings and their defaults. An algorithm's preset changes some of them for each
kind of environment, so look at a run's start-up summary or its `config.yaml` for the values that it
used. [Configuration](configuration.md) explains which files apply, and the `${...}` functions.

`python docs/write_reference.py` generates this page from `conf/`.
"""


def settings(path: Path) -> list[tuple[str, str, str]]:
    """Each dotted key of a file, with its value and its comment."""
    rows, parents = [], []
    for line in path.read_text("utf-8").splitlines():
        if match := re.fullmatch(r"( *)(\w+):(.*?)(?: # (.*))?", line):
            indent, key, value, comment = match.groups("")
            parents[len(indent) // 2 :] = [key]
            if value and key not in ("defaults", "_partial_"):
                rows.append((".".join(parents), value.strip(), comment))
    return rows


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(x.replace('|', '&#124;') for x in line)} |\n" for line in lines)


def key_table(path: Path) -> str:
    rows = [[f"`{key}`", f"`{value}`", comment] for key, value, comment in settings(path)]
    return table(["Key", "Default", "Meaning"], rows)


def option_table(group: str) -> str:
    def listed(name: str) -> str:
        rows = settings(CONF / group / f"{name}.yaml")
        return ", ".join(f"`{key}={value}`" for key, value, _ in rows)

    rows = [[f"`{name}`", text, listed(name)] for name, text in described(group).items()]
    return table([f"`{group}=`", "What it is", "Its own settings"], rows)


def reference() -> str:
    sections = {
        "Every run": key_table(CONF / "config.yaml"),
        "Agents with replay": key_table(CONF / "preset" / "q_agent.yaml"),
        "PQN": key_table(CONF / "preset" / "pqn" / "common.yaml"),
        "Linear SARSA": key_table(CONF / "preset" / "linear_sarsa" / "common.yaml"),
        "Tabular agents": key_table(CONF / "preset" / "tabular" / "discrete.yaml"),
        "Algorithms": option_table("algo"),
        "Environments": option_table("env"),
        "Parts": "\n".join(map(option_table, parts())),
    }
    return INTRODUCTION + "".join(f"\n## {title}\n\n{body}" for title, body in sections.items())


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
