"""Observations are trees: arrays, nested in any dicts and tuples."""

from collections.abc import Callable
from typing import Any

Tree = Any


def tree_map(function: Callable[..., Any], tree: Tree, *others: Tree) -> Tree:
    """Apply `function` to each leaf of `tree` and the leaves at the same place in `others`."""
    if isinstance(tree, dict):
        return {key: tree_map(function, tree[key], *(o[key] for o in others)) for key in tree}
    if isinstance(tree, tuple):
        return tuple(tree_map(function, *parts) for parts in zip(tree, *others, strict=True))
    return function(tree, *others)


def leaves(tree: Tree) -> list[Any]:
    found: list[Any] = []
    tree_map(found.append, tree)
    return found


def leaves_like(layout: Tree, tree: Tree) -> list[Any]:
    """The leaves of `tree` in the order of `layout`, since a dict's keys may come in any."""
    found: list[Any] = []
    tree_map(lambda _, leaf: found.append(leaf), layout, tree)
    return found


def named_leaves(tree: Tree, name: str) -> dict[str, Any]:
    """The leaves under their paths, such as "observation.camera"."""
    if not isinstance(tree, dict | tuple):
        return {name: tree}
    parts = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return {
        path: leaf
        for key, part in parts
        for path, leaf in named_leaves(part, f"{name}.{key}").items()
    }
