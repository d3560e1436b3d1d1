"""Overrides as people type them, and as Python passes them."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from deeprl.errors import UserError
from deeprl.settings import flatten

# Always text, whatever spaces, accents, commas or digits they hold.
_TEXT_KEYS = {"run_dir", "resume", "init_from", "trust", "env.id", "env.path"}
# In a sweep, commas part their values.
_SWEPT_TEXT_KEYS = {"init_from", "env.id", "env.path"}
MOST_RUNS = 10_000


def from_keywords(keywords: dict[str, Any]) -> list[str]:
    return [f"{key}={quoted(value)}" for key, value in flatten(keywords).items()]


def parse(lines: list[str], *, sweeping: bool = False) -> list[Override]:
    parser = OverridesParser.create()
    parsed = []
    for line in lines:
        key, equals, value = line.partition("=")
        if not equals and not line.startswith("~"):
            raise UserError(f"{line!r} is not an override. Write key=value, as in env=cartpole.")
        is_text = key in _TEXT_KEYS or not value.isascii()
        if is_text and value != "null" and not value.startswith(("'", '"', "[", "{")):
            texts = value.split(",") if sweeping and key in _SWEPT_TEXT_KEYS else [value]
            value = ",".join(map(quoted, texts))
        if key.startswith("env.kwargs"):
            key = f"++{key}"  # any key may be new there
        try:
            parsed.append(parser.parse_override(f"{key}{equals}{value}"))
        except HydraException:
            raise UserError(
                f"{line} cannot be read. Put the value in quotes: {key}='...'"
            ) from None
        if not sweeping and parsed[-1].is_sweep_override():
            raise UserError(
                f"{line} gives several values, and a run takes one. "
                "Add -m to sweep over them, or put a list in [...]."
            )
        if not sweeping and parsed[-1].is_hydra_override():
            raise UserError(f"{line} is for the launcher of a sweep. Add -m.")
    return parsed


def take(overrides: list[Override], key: str) -> Any:
    """Remove the overrides of `key` from the list, and return the last one's value."""
    found = [override for override in overrides if override.key_or_group == key]
    overrides[:] = [override for override in overrides if override.key_or_group != key]
    return found[-1].value() if found else None


def swept_values(override: Override) -> list[str]:
    """Each value of `a,b` or `range(10)`, written as in an override."""
    try:
        values: Iterator[str] = override.sweep_string_iterator()
        listed = list(islice(values, MOST_RUNS + 1))
    except (HydraException, AssertionError):
        raise UserError(
            f"{override.input_line} has no list of values to run through. "
            "Use a,b,c or range(...), or `deeprl search` for an interval."
        ) from None
    return list(dict.fromkeys(listed))


def quoted(value: Any) -> str:
    """A Python value, written as in an override."""
    if isinstance(value, str | os.PathLike):
        return QuotedString(os.fspath(value), Quote.single).with_quotes()
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{','.join(map(quoted, value))}]"
    if isinstance(value, range):
        return f"range({value.start},{value.stop},{value.step})"
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{quoted(part)}' for key, part in value.items())}}}"
    if not isinstance(value, int | float | np.generic | None):
        raise UserError(
            f"A setting must be a number, text or a list, so that it can be stored: {value!r}"
        )
    return "null" if value is None else str(value)
