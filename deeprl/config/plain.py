"""An environment's arguments as plain data, which overrides and YAML carry without changing it.

Numbers, text, lists and dicts stand for themselves. What they cannot hold has a tag, as in
`{_tuple_: [84, 84]}`.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from deeprl.errors import UserError

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
_NUMBER_KINDS = "biuf"
_FROM_TAGGED: dict[Any, Callable[[Any], Any]] = {
    "_tuple_": tuple,
    "_items_": dict,
    "_text_": "".join,
    "_path_": Path,
    "_array_": lambda parts: _array(*parts),
}
# An override would read these as values, and not as text.
_RESERVED_WORDS = {"true", "false", "null", "inf", "nan"}


def to_plain(value: Any, key: str) -> Any:
    def plain(parts: Any) -> list[Any]:
        return [to_plain(part, key) for part in parts]

    if isinstance(value, np.bool_ | np.integer | np.floating | np.str_):
        value = value.item()
    kind = type(value)
    if kind is str and ("${" in value or re.fullmatch(r"\\*\?\?\?", value)):
        # OmegaConf would look the first up, and take the second for a missing value.
        return {"_text_": re.split(r"(?<=[$?])", value)}
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is list:
        return plain(value)
    if kind is tuple:
        return {"_tuple_": plain(value)}
    if kind is dict and all(is_writable(name) and name not in _FROM_TAGGED for name in value):
        return dict(zip(value, plain(value.values()), strict=True))
    if kind is dict:
        return {"_items_": [plain(item) for item in value.items()]}
    if isinstance(value, Path):
        return {"_path_": to_plain(str(value), key)}
    if kind is np.ndarray and value.dtype.kind in _NUMBER_KINDS:
        return {"_array_": [value.dtype.name, list(value.shape), plain(value.ravel())]}
    raise UserError(
        f"{key} holds {value!r:.200}, which cannot be stored with the run. Use numbers, text, "
        "paths, arrays of numbers, lists, tuples and dicts, or pass a function: "
        "env=lambda: MyEnv(...)."
    )


def from_plain(data: Any) -> Any:
    if isinstance(data, list):
        return [from_plain(part) for part in data]
    if not isinstance(data, dict):
        return data
    parts = {name: from_plain(part) for name, part in data.items()}
    if len(parts) != 1 or (tag := next(iter(parts))) not in _FROM_TAGGED:
        return parts
    try:
        return _FROM_TAGGED[tag](parts[tag])
    except (TypeError, ValueError, OverflowError) as error:
        raise UserError(f"{data!r:.200} is not valid: {error}.") from None


def is_writable(key: Any) -> bool:
    """Whether a dict in an override can have this key, where it cannot be put in quotes."""
    if type(key) is str:
        return NAME.fullmatch(key) is not None and key.lower() not in _RESERVED_WORDS
    return type(key) is int


def has_names(value: Any) -> bool:
    """Whether `value` is a dict that dotted keys can give, one entry at a time."""
    return (
        type(value) is dict
        and bool(value)
        and all(type(key) is str and is_writable(key) and key not in _FROM_TAGGED for key in value)
    )


def merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """`new` over `old`, so that `reward.goal=2` leaves the rest of `reward` alone."""
    return old | {
        name: merged(old[name], part) if has_names(part) and has_names(old.get(name)) else part
        for name, part in new.items()
    }


def nested(key: str, value: Any) -> Any:
    """`value` under a dotted key, as nested dicts. An empty key leaves it as it is."""
    for name in reversed(key.split(".")) if key else ():
        value = {name: value}
    return value


def _array(dtype: str, shape: list[int], numbers: list[float]) -> np.ndarray:
    if np.dtype(dtype).kind not in _NUMBER_KINDS:
        raise ValueError("an array holds numbers")
    return np.array(numbers, dtype).reshape(shape)
