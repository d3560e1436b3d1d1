"""MDPs from YAML files.

The file is read as a tree of texts, so that states named `no`, `1` or `null` keep their names.
"""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from deeprl.errors import UserError, suggest
from deeprl.planning.mdp import MDP
from deeprl.planning.sources import Outcome, mdp_from_table

MAX_FILE_BYTES = 20_000_000
_DEEPEST = 50


def read_mdp(path: str | os.PathLike[str]) -> MDP:
    """Read an MDP from a YAML file, in the format that `env=mdp` takes."""
    file = Path(path).expanduser()
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise UserError("it is over 20 MB. Build an MDP of that size in Python.")
        return _parse(file.read_bytes())
    except OSError as error:
        raise UserError(f"{file} cannot be read: {error.strerror}.") from None
    except (UserError, yaml.YAMLError) as error:
        text = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise UserError(f"{file}: {text}") from None


@lru_cache(maxsize=1)  # parallel environments share one
def _parse(content: bytes) -> MDP:
    _refuse_deep_nesting(content)
    if (root := yaml.compose(content, yaml.CBaseLoader)) is None:
        raise UserError("the file is empty.")
    top = _fields(root, required={"start", "states"}, defaults={"ends": "", "gamma": "1"})
    table = {
        state: {action: list(map(_outcome, _items(node))) for action, node in _entries(row).items()}
        for state, row in _entries(top["states"]).items()
    }
    start: str | dict[str, float]
    if isinstance(top["start"], MappingNode):
        start = {state: _number(p) for state, p in _entries(top["start"]).items()}
    else:
        start = _text(top["start"])
    ends = [_text(end) for end in _items(top["ends"])]
    return mdp_from_table(table, start, ends, _number(top["gamma"]))


def _refuse_deep_nesting(content: bytes) -> None:
    """Building the tree recurses, and in C too deep a recursion is a crash."""
    depth = 0
    for event in yaml.parse(content, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST:
            raise _error(event, "this is nested too deep. An MDP needs five levels at most.")


def _outcome(node: Node) -> Outcome:
    fields = _fields(node, required={"to"}, defaults={"p": "1", "reward": "0"})
    return _number(fields["p"]), _text(fields["to"]), _number(fields["reward"])


def _fields(node: Node, required: set[str], defaults: dict[str, str]) -> dict[str, Node]:
    fields, known = _entries(node), {*required, *defaults}
    for name in sorted(fields.keys() - known):
        raise _error(fields[name], f"{name!r} is not a key.{suggest(name, known)}")
    for name in sorted(required - fields.keys()):
        raise _error(node, f"{name!r} is missing.")
    return {name: ScalarNode("", text) for name, text in defaults.items()} | fields


def _entries(node: Node) -> dict[str, Node]:
    if _is_blank(node):
        return {}
    if not isinstance(node, MappingNode):
        raise _error(node, "expected `name: value` pairs.")
    entries = {}
    for key, value in node.value:
        if _text(key) in entries:
            raise _error(key, f"{_text(key)!r} is given twice.")
        entries[_text(key)] = value
    return entries


def _items(node: Node) -> list[Node]:
    """A list's items. One item needs no list around it."""
    return node.value if isinstance(node, SequenceNode) else [] if _is_blank(node) else [node]


def _text(node: Node) -> str:
    if not isinstance(node, ScalarNode) or _is_blank(node):
        raise _error(node, "expected a name or a number. Quote names that hold brackets or commas.")
    return node.value


def _number(node: Node) -> float:
    text = _text(node).replace("\N{MINUS SIGN}", "-")
    numerator, slash, denominator = text.replace("%", "/100").partition("/")
    try:
        return float(numerator) / (float(denominator) if slash else 1)
    except (ValueError, ZeroDivisionError):
        raise _error(node, f"{text!r} is not a number such as 4, 0.5 or 1/3.") from None


def _is_blank(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.value


def _error(node: Any, problem: str) -> UserError:
    return UserError(f"line {node.start_mark.line + 1}: {problem}")
