"""Checks on what `step` and `reset` return. Each has a quick test that settles the usual case."""

import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import isfinite
from typing import Any

import numpy as np

from deeprl.errors import NotFiniteError, UserError

_STEP_REMEDY = (
    "Its step() must return (observation, reward, terminated, truncated, info). In place of the "
    "old `done`, return terminated (the task is over) and truncated (it was cut short). info is a "
    "dict, and may be {}."
)
_RESET_REMEDY = (
    "Its reset() must return (observation, info). Define it as `def reset(self, *, seed=None, "
    "options=None)`, and end it with `return observation, {}`."
)
# Built once, since building a union takes longer than the test that uses it.
_NUMBERS, _FLAGS = float | int | np.floating | np.integer, bool | np.bool_
_SEQUENCES, _NUMPY_VALUES = tuple | list, np.ndarray | np.generic
_EMULATOR_BOOKKEEPING = {"env_id", "episode_frame_number", "frame_number", "lives"}


class BadDataError(Exception):
    """What the environment did wrong. `at` adds the step, and makes it an error for the user."""

    def __init__(self, problem: str, remedy: str, kind: type[UserError] = UserError) -> None:
        super().__init__(problem, remedy, kind)

    def __str__(self) -> str:
        return f"The environment {self.args[0]}. {self.args[1]}"

    def at(self, step: int) -> UserError:
        problem, remedy, kind = self.args
        return kind(f"The environment {problem} at step {step:,}. {remedy}")


def checked_reward(reward: Any) -> float:
    reward = float(reward) if isinstance(reward, _NUMBERS) else _only_number(reward)
    if not isfinite(reward):
        raise BadDataError(f"gave the reward {reward}", "Rewards must be finite.", NotFiniteError)
    return reward


def _only_number(reward: Any) -> float:
    try:
        if not isinstance(reward, str):
            return float(np.asarray(reward).item())
    except (TypeError, ValueError):
        pass
    raise BadDataError(
        f"gave the reward {reward!r:.100}",
        "A reward must be one number. If it has several parts, return their weighted sum.",
    )


def unpack_step(result: Any) -> tuple[Any, Any, Any, Any, Any]:
    try:
        observation, reward, terminated, truncated, info = result
    except (TypeError, ValueError):
        raise _malformed(_STEP_REMEDY, _described(result)) from None
    if not isinstance(info, Mapping):
        raise _malformed(_STEP_REMEDY, f"its info is {_described(info)}")
    return observation, reward, terminated, truncated, info


def checked_step(result: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
    usual = type(result) is tuple and len(result) == 5 and type(result[4]) is dict
    observation, reward, terminated, truncated, info = result if usual else unpack_step(result)
    if type(reward) is not float or not isfinite(reward):
        reward = checked_reward(reward)
    if terminated is not False or truncated is not False:
        terminated, truncated = _flag(terminated, "terminated"), _flag(truncated, "truncated")
    return observation, reward, terminated, truncated, info


def checked_reset(result: Any) -> tuple[Any, dict[str, Any]]:
    if not (isinstance(result, _SEQUENCES) and len(result) == 2 and isinstance(result[1], dict)):
        raise _malformed(_RESET_REMEDY, f"it gave {_described(result)} with no info")
    return result[0], result[1]


@contextmanager
def errors_explained(step: int) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise explained(error, step) from error.__cause__


def explained(error: Exception, step: int) -> Exception:
    """The user's error for what went wrong in a step or reset, or else the error itself.

    A result of the wrong form often trips a wrapper before it gets here.
    """
    if isinstance(error, BadDataError):
        return error.at(step)
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    module, text = frames[-1].f_globals.get("__name__", ""), str(error).partition("\n")[0]
    in_wrapper = module.startswith(("gymnasium.core", "gymnasium.wrappers", "deeprl.envs"))
    if (
        (in_wrapper and "unpack" in text)
        or (module == "gymnasium.utils.passive_env_checker" and re.search("tuple|elements", text))
        or re.search(r"reset\(\) got an unexpected keyword argument '(seed|options)'", text)
    ):
        resetting = any(frame.f_code.co_name == "reset" for frame in frames)
        return _malformed(_RESET_REMEDY if resetting else _STEP_REMEDY, text).at(step)
    return error


def info_numbers(info: dict[Any, Any]) -> dict[str, float]:
    """The numbers and booleans in an info that describe the episode."""
    skipped = _EMULATOR_BOOKKEEPING if "episode_frame_number" in info else ()
    return {
        key: float(np.asarray(value).item())
        for key, value in info.items()
        if isinstance(key, str)
        and not key.startswith(("deeprl.", "action_mask"))
        and key not in skipped
        and is_number(value)
    }


def is_number(value: Any) -> bool:
    if isinstance(value, _NUMPY_VALUES):
        return value.size == 1 and value.dtype.kind in "biuf"
    return isinstance(value, _NUMBERS)


def _flag(value: Any, name: str) -> bool:
    if isinstance(value, _FLAGS):
        return bool(value)
    if (flag := np.asarray(value)).size != 1 or flag.item() not in (0, 1):
        raise _malformed(_STEP_REMEDY, f"{name} is {value!r:.60}, not a boolean")
    return bool(flag.item())


def _malformed(remedy: str, found: str) -> BadDataError:
    return BadDataError(f"broke Gymnasium's interface ({found})", remedy)


def _described(value: Any) -> str:
    return f"{len(value)} values" if isinstance(value, tuple) else f"a {type(value).__name__}"
