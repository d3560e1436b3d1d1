"""Finding an id in Gymnasium's registry, and what its spec tells without making the environment."""

import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module, util
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, find_highest_version, parse_env_id

from deeprl.envs import functions
from deeprl.errors import UserError, import_extra, require_extra, suggest

MINATAR_PREFIX = "MinAtar/"
_EMULATOR_OPTIONS = {
    "frameskip",
    "full_action_space",
    "grayscale",
    "img_height",
    "img_width",
    "max_num_frames_per_episode",
    "maxpool",
    "noop_max",
    "repeat_action_probability",
    "stack_num",
    "use_fire_reset",
}


def find_spec(id: str) -> EnvSpec:
    module, _, name = id.rpartition(":")
    if module and not all(part.isidentifier() for part in module.split(".")):
        raise UserError(f"env.id must name a module as in my_module:MyEnv-v0, not {module}.")
    if module:
        try:
            import_module(module)
        except ModuleNotFoundError as error:
            if not f"{module}.".startswith(f"{error.name}."):
                raise  # the user's module exists, and its own import failed
            raise UserError(
                f"env.id names the module {module}, which is neither installed "
                "nor in the working directory."
            ) from None
    if name.startswith(functions.PREFIX) and name not in gym.registry:
        raise UserError(
            "This run's environment came from a function. Pass that again in Python, as env=..."
        )
    if name.startswith(MINATAR_PREFIX) and "MinAtar/Breakout-v1" not in gym.registry:
        import_extra("minatar.gym", "minatar").register_envs()
    try:
        namespace, base, version = parse_env_id(name)
        if version is None and (latest := find_highest_version(namespace, base)) is not None:
            name = f"{name}-v{latest}"
        spec = gym.registry[name]
    except (KeyError, gym.error.Error):
        raise UserError(_unknown(name, module)) from None
    if spec.entry_point is None:
        raise UserError(
            f"{name} is registered only as a vector. In Python, pass "
            f'env=lambda: gymnasium.make_vec("{id}", num_envs=...).'
        )
    if str(spec.entry_point).startswith("gymnasium.envs.mujoco"):
        require_extra("mujoco", "mujoco")
    return spec


def _unknown(name: str, module: str) -> str:
    problem, nearest = f"No environment has the id {name}.", suggest(name, gym.registry)
    if module:
        return f"{problem} Importing {module} did not register it.{nearest}"
    if home := _likely_module(name):
        return f"{problem} The module that registers it must be named too: env.id={home}:{name}"
    return f"{problem}{nearest} If a module registers it, name that too: env.id=my_module:{name}"


def _likely_module(name: str) -> str | None:
    """A module in the working directory that registers `name`, or a package named like it."""
    registers = re.compile(rf"register\(\s*(id\s*=\s*)?[\"']{re.escape(name)}(-v\d+)?[\"']")
    for pattern in "*.py", "*/__init__.py", "*/*.py":
        for path in sorted(Path().glob(pattern)):
            with suppress(OSError):
                if registers.search(path.read_text(errors="replace")):
                    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")
    prefix = re.split("[/-]", name)[0].lower()
    for package in prefix, f"{prefix}_env", f"gym_{prefix}", f"gymnasium_{prefix}":
        # One that is loaded has registered its ids already, so the id must be misspelt.
        unseen = package not in sys.modules and package not in sys.stdlib_module_names
        if package.isidentifier() and unseen and util.find_spec(package):
            return package
    return None


def is_from_library(spec: EnvSpec) -> bool:
    """Whether it is known to keep Gymnasium's rules, as those that come with deeprl do."""
    entry = spec.entry_point
    home = entry if isinstance(entry, str) else getattr(entry, "__module__", None) or ""
    return (
        home.startswith(("gymnasium.", "ale_py.", "minatar.", "deeprl."))
        and not spec.id.startswith(functions.PREFIX)
        and not spec.additional_wrappers
    )


@contextmanager
def start_failures_explained(spec: EnvSpec, kwargs: dict[str, Any]) -> Iterator[None]:
    """A library's environment fails to start only on bad input. A user's keeps its traceback."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        if not is_from_library(spec):
            raise
        given = f" with env.kwargs={kwargs}" if kwargs else ""
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        raise UserError(f"{spec.id} cannot start{given} ({reason}).") from None


def _creator(spec: EnvSpec) -> Any:
    entry = spec.entry_point
    return gym.envs.registration.load_env_creator(entry) if isinstance(entry, str) else entry


def _parameter_names(spec: EnvSpec) -> set[str] | None:
    """The keywords that its constructor takes, or None if it takes any."""
    parameters = inspect.signature(_creator(spec)).parameters
    return None if any(x.kind is x.VAR_KEYWORD for x in parameters.values()) else set(parameters)


def can_render(spec: EnvSpec) -> bool:
    modes = getattr(_creator(spec), "metadata", None)
    if isinstance(modes, dict) and "rgb_array" not in modes.get("render_modes", ()):
        return False
    return (names := _parameter_names(spec)) is None or "render_mode" in names


def check_kwargs(spec: EnvSpec, kwargs: dict[str, Any]) -> None:
    if kwargs and (names := _parameter_names(spec)) is not None:
        _refuse_unknown(spec, kwargs, {*names, "max_episode_steps"})


def _refuse_unknown(spec: EnvSpec, kwargs: dict[str, Any], known: set[str]) -> None:
    for key in kwargs.keys() - known:
        raise UserError(f"{spec.id} takes no env.kwargs.{key}.{suggest(key, known)}")


def time_limit(spec: EnvSpec, kwargs: dict[str, Any]) -> int | None:
    """The most steps that an episode can take, if there is such a number."""
    if is_atari(spec, kwargs):
        options = emulator_options(spec, kwargs)
        return options["max_num_frames_per_episode"] // options["frameskip"]
    limit = int(kwargs.get("max_episode_steps") or spec.max_episode_steps or 0)
    return limit if limit > 0 else None


def is_atari(spec: EnvSpec, kwargs: dict[str, Any]) -> bool:
    return spec.entry_point == "ale_py.env:AtariEnv" and kwargs.get("obs_type") != "ram"


def emulator_options(spec: EnvSpec, kwargs: dict[str, Any]) -> dict[str, Any]:
    _refuse_unknown(spec, kwargs, _EMULATOR_OPTIONS)
    options = {key: value for key, value in spec.kwargs.items() if key != "game"}
    if options.get("frameskip") == 1:
        options["frameskip"] = 4  # NoFrameskip ids leave the skipping to the preprocessing
    options = {"frameskip": 4, "max_num_frames_per_episode": 108_000} | options | kwargs
    _refuse_unknown(spec, options, _EMULATOR_OPTIONS)
    if not isinstance(options["frameskip"], int):
        raise UserError(
            f"{spec.id} skips a random number of frames, which the threaded emulator cannot. "
            "Use the game's ALE/...-v5 or ...NoFrameskip-v4 id."
        )
    return options
