"""Overrides as people type them, and as Python passes them."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from deeprl.config.hydra_adapter import config_errors
from deeprl.config.plain import NAME, has_names, is_writable, to_plain
from deeprl.errors import UserError

# Always text, whatever spaces, accents, commas or digits they hold.
_TEXT_KEYS = {"run_dir", "resume", "trust"}
# These are too, but that in a sweep commas part their values.
_SWEPT_TEXT_KEYS = {"init_from", "env.id", "eval.env.id", "env.path"}
_KWARGS = re.compile(r"(eval\.)?env\.kwargs\b")
_QUOTED = r"""\s*'(?:\\.|[^'\\])*'|\s*"(?:\\.|[^"\\])*\""""
MOST_RUNS = 10_000


def from_keywords(keywords: dict[str, Any]) -> list[str]:
    with config_errors():
        return [line for key, value in keywords.items() for line in _lines(key, value)]


def _lines(key: str, value: Any) -> Iterator[str]:
    """An environment is the user's own code, so its arguments must reach it unchanged."""
    kwargs = _KWARGS.match(key.lstrip("+"))
    if kwargs and kwargs.end() < len(kwargs.string):
        if not has_names(value):
            yield f"{key}={quoted(value if isinstance(value, range) else to_plain(value, key))}"
            return
    elif kwargs and isinstance(value, dict) and not all(NAME.fullmatch(str(x)) for x in value):
        raise UserError(f"The keys of {key} must be names of arguments, not {list(value)}.")
    elif key == "env.wrappers" and isinstance(value, list | tuple):
        value = [to_plain(wrapper, key) for wrapper in value]
    is_section = kwargs or key in ("algo", "env", "eval", "eval.env", "checkpoint", "log")
    if isinstance(value, dict) and (value or is_section) and all(type(x) is str for x in value):
        for name, part in value.items():
            yield from _lines(f"{key}.{name}", part)
    else:
        yield f"{key}={quoted(value)}"


def parse(lines: list[str], *, sweeping: bool = False) -> list[Override]:
    parser = OverridesParser.create()
    parsed = []
    for line in lines:
        key, equals, value = line.partition("=")
        if not equals and not line.startswith("~"):
            raise UserError(f"{line!r} is not an override. Write key=value, as in env=cartpole.")
        if key not in _TEXT_KEYS | _SWEPT_TEXT_KEYS:
            value = value if value.isascii() else _with_accents_quoted(value)
        elif value != "null" and not value.startswith(("'", '"', "[", "{")):
            texts = value.split(",") if sweeping and key in _SWEPT_TEXT_KEYS else [value]
            value = ",".join(map(quoted, texts))
        if _KWARGS.match(key):
            key = f"++{key}"  # any key may be new there
        try:
            parsed.append(parser.parse_override(f"{key}{equals}{value}"))
        except HydraException:
            raise UserError(
                f"{line} cannot be read. Put the value in quotes: {key}='...'"
            ) from None
        except RecursionError:
            raise UserError(f"The value of {key.lstrip('+')} is nested too deep.") from None
        if not sweeping and parsed[-1].is_sweep_override():
            raise UserError(
                f"{line} gives several values, and a run takes one. "
                "Add -m to sweep over them, or put a list in [...]."
            )
        if not sweeping and parsed[-1].is_hydra_override():
            raise UserError(f"{line} is for the launcher of a sweep. Add -m.")
    return parsed


def _with_accents_quoted(value: str) -> str:
    """Hydra reads only ASCII outside quotes. `Zürich,Bern` and `[Zürich,Bern]` have two items."""
    separators = ","
    if value.startswith(("[", "{", "choice(")):
        separators = r",\[\]{}()" + ":" * ("{" in value)

    def item(match: re.Match[str]) -> str:
        return match[0] if match["quoted"] or match[0].isascii() else quoted(match[0].strip())

    return re.sub(f"(?P<quoted>{_QUOTED})|[^{separators}]+", item, value)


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
        if odd := [key for key in value if not is_writable(key)]:
            raise UserError(
                f"The keys in a setting must be names or whole numbers, not {odd[0]!r}."
            )
        return f"{{{','.join(f'{key}:{quoted(part)}' for key, part in value.items())}}}"
    if not isinstance(value, int | float | np.generic | None):
        raise UserError(
            f"A setting must be a number, text or a list, so that it can be stored: {value!r}"
        )
    return "null" if value is None else str(value)
