"""From a Gymnasium id to parallel environments."""

import inspect
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from typing import Any, NamedTuple

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, find_highest_version, parse_env_id

from deeprl.envs.atari import AtariEnvs
from deeprl.envs.base import Envs
from deeprl.envs.serial import SerialEnvs
from deeprl.errors import UserError, suggest
from deeprl.spaces import is_countable, is_image
from deeprl.trees import leaves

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
# SerialEnvs checks what it relies on, and the checker's wrapper slows every step.
_UNCHECKED: dict[str, Any] = {"disable_env_checker": True}


def make_envs(
    id: str,
    num_envs: int = 1,
    seed: int = 0,
    *,
    kwargs: dict[str, Any] | None = None,
    threads: int = 1,
    clip_rewards: bool = True,
    life_loss_terminates: bool = False,
    fallback_time_limit: int | None = None,
) -> Envs:
    """Parallel environments for an id such as `CartPole-v1` or `my_module:MyEnv-v0`.

    `threads`, `clip_rewards` and `life_loss_terminates` apply to Atari alone.
    `fallback_time_limit` applies where the id has no time limit of its own.
    """
    spec, kwargs = find_spec(id), kwargs or {}
    with _explained(spec, kwargs):
        if _is_atari(spec, kwargs):
            return AtariEnvs(
                spec.kwargs["game"],
                num_envs,
                seed,
                threads=threads,
                clip_rewards=clip_rewards,
                life_loss_terminates=life_loss_terminates,
                options=_emulator_options(spec, kwargs),
            )
        _check_kwargs(spec, kwargs)
        options: Any = {"max_episode_steps": time_limit(id, kwargs) or fallback_time_limit or -1}
        return SerialEnvs(
            lambda: gym.make(spec.id, **_UNCHECKED | kwargs | options), num_envs, seed
        )


def time_limit(id: str, kwargs: dict[str, Any]) -> int | None:
    """The most steps that an episode can take, if there is such a number."""
    spec = find_spec(id)
    if _is_atari(spec, kwargs):
        options = _emulator_options(spec, kwargs)
        return options["max_num_frames_per_episode"] // options["frameskip"]
    limit = int(kwargs.get("max_episode_steps") or spec.max_episode_steps or 0)
    return limit if limit > 0 else None


class Probe(NamedTuple):
    """What presets may depend on."""

    suite: str
    observation_bytes: int
    gamma: float | None = None
    """The discount, if the environment is an MDP that states one."""


def probe(id: str, kwargs: dict[str, Any]) -> Probe:
    spec = find_spec(id)
    if _is_atari(spec, kwargs):
        options = {"img_height": 84, "img_width": 84} | _emulator_options(spec, kwargs)
        return Probe("atari", options["img_height"] * options["img_width"])
    with closing(make_envs(id, kwargs=kwargs)) as envs:
        space = envs.task.observation_space
        mdp = getattr(envs.example and envs.example.unwrapped, "mdp", None)
        return Probe(
            "image" if is_image(space) else "discrete" if is_countable(space) else "vector",
            sum(leaf.nbytes for leaf in leaves(envs.observation)),
            getattr(mdp, "gamma", None),
        )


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
    try:
        namespace, base, version = parse_env_id(name)
        if version is None and (latest := find_highest_version(namespace, base)) is not None:
            name = f"{name}-v{latest}"
        return gym.registry[name]
    except (KeyError, gym.error.Error):
        raise UserError(f"No environment has the id {name}.{suggest(name, gym.registry)}") from None


@contextmanager
def _explained(spec: EnvSpec, kwargs: dict[str, Any]) -> Iterator[None]:
    """A library's environment fails to start only on bad input. A user's keeps its traceback."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        entry = spec.entry_point
        home = entry if isinstance(entry, str) else getattr(entry, "__module__", "")
        if not home.startswith(("gymnasium.", "ale_py.", "deeprl.")):
            raise
        given = f" with env.kwargs={kwargs}" if kwargs else ""
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        raise UserError(f"{spec.id} cannot start{given} ({reason}).") from None


def _check_kwargs(spec: EnvSpec, kwargs: dict[str, Any]) -> None:
    if not kwargs or spec.entry_point is None:
        return
    creator: Any = spec.entry_point
    if isinstance(creator, str):
        creator = gym.envs.registration.load_env_creator(creator)
    parameters = inspect.signature(creator).parameters
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters.values()):
        _refuse_unknown(spec, kwargs, {*parameters, "max_episode_steps"})


def _refuse_unknown(spec: EnvSpec, kwargs: dict[str, Any], known: set[str]) -> None:
    for key in kwargs.keys() - known:
        raise UserError(f"{spec.id} takes no env.kwargs.{key}.{suggest(key, known)}")


def _is_atari(spec: EnvSpec, kwargs: dict[str, Any]) -> bool:
    return spec.entry_point == "ale_py.env:AtariEnv" and kwargs.get("obs_type") != "ram"


def _emulator_options(spec: EnvSpec, kwargs: dict[str, Any]) -> dict[str, Any]:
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
