"""Overrides as people type them, and as Python passes them."""

import os
from typing import Any

import numpy as np
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from deeprl.errors import UserError
from deeprl.settings import flatten

# Always text, whatever spaces, accents, commas or digits they hold.
_TEXT_KEYS = {"run_dir", "resume", "init_from", "trust", "env.id", "env.path"}


def from_keywords(keywords: dict[str, Any]) -> list[str]:
    return [f"{key}={_format(value)}" for key, value in flatten(keywords).items()]


def parse(lines: list[str]) -> list[Override]:
    parser = OverridesParser.create()
    parsed = []
    for line in lines:
        key, equals, value = line.partition("=")
        if not equals and not line.startswith("~"):
            raise UserError(f"{line!r} is not an override. Write key=value, as in env=cartpole.")
        is_text = key in _TEXT_KEYS or not value.isascii()
        if is_text and value != "null" and not value.startswith(("'", '"', "[", "{")):
            value = _format(value)
        if key.startswith("env.kwargs"):
            key = f"++{key}"  # any key may be new there
        try:
            parsed.append(parser.parse_override(f"{key}{equals}{value}"))
        except HydraException:
            raise UserError(
                f"{line} cannot be read. Put the value in quotes: {key}='...'"
            ) from None
        if parsed[-1].is_sweep_override():
            raise UserError(f"{line} gives several values, and a run takes one. Lists go in [...].")
    return parsed


def take(overrides: list[Override], key: str) -> Any:
    """Remove the overrides of `key` from the list, and return the last one's value."""
    found = [override for override in overrides if override.key_or_group == key]
    overrides[:] = [override for override in overrides if override.key_or_group != key]
    return found[-1].value() if found else None


def _format(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return QuotedString(os.fspath(value), Quote.single).with_quotes()
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{','.join(map(_format, value))}]"
    if not isinstance(value, int | float | np.generic | None):
        raise UserError(
            f"A setting must be a number, text or a list, so that it can be stored: {value!r}"
        )
    return "null" if value is None else str(value)
