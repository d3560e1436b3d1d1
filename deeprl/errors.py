"""Failures that the user can fix. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from importlib.util import find_spec
from typing import Any


class UserError(ValueError):
    """The message names the cause and the fix."""


class UnsupportedError(UserError):
    """The algorithm cannot serve this environment."""


class NotFiniteError(UserError):
    """An observation, reward or loss was NaN or infinite."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that follows "no such word": the nearest choice, or all if they are few."""
    options = sorted(choices)
    if nearest := get_close_matches(word, options, n=1):
        return f" Did you mean {nearest[0]}?"
    return f" Choose from: {', '.join(options)}." if 0 < len(options) <= 30 else ""


def require_extra(package: str, extra: str) -> None:
    if find_spec(package) is None:
        raise UserError(
            f"This needs the extra `{extra}`. In deeprl's folder, run: pip install '.[{extra}]'"
        )


def import_extra(module: str, extra: str) -> Any:
    require_extra(module.partition(".")[0], extra)
    return import_module(module)


def diverged(what: str, step: int) -> NotFiniteError:
    return NotFiniteError(f"{what} became NaN or infinite at step {step:,}. Try a lower algo.lr.")
