"""From a Gymnasium id to parallel environments."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, find_highest_version, parse_env_id

from deeprl.envs import factories, minatar
from deeprl.envs.atari import AtariEnvs
from deeprl.envs.base import Envs
from deeprl.envs.serial import SerialEnvs
from deeprl.envs.workers import WorkerEnvs
from deeprl.envs.wrapping import Wrapper, Wrapping, resolved, wrap
from deeprl.errors import UserError, require_extra, suggest
from deeprl.spaces import is_countable, is_image, space_tree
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
    wrappers: Sequence[Wrapper] = (),
    frame_stack: int | None = None,
    action_bins: int = 3,
    workers: int = 0,
    threads: int = 1,
    clip_rewards: bool = True,
    life_loss_terminates: bool = False,
    fallback_time_limit: int | None = None,
    render: bool = False,
) -> Envs:
    """Parallel environments for an id such as `CartPole-v1` or `my_module:MyEnv-v0`.

    `threads`, `clip_rewards` and `life_loss_terminates` apply to Atari alone, and `workers` to all
    the rest. `fallback_time_limit` applies where the id has no time limit of its own. With
    `render`, those that can draw themselves are made to do so as arrays.
    """
    spec, kwargs = find_spec(id), kwargs or {}
    with _explained(spec, kwargs):
        if is_atari(spec, kwargs):
            if wrappers:
                raise UserError(
                    "Atari games run inside a threaded emulator, which env.wrappers cannot reach. "
                    "It takes its preprocessing from env.kwargs."
                )
            stack = {"stack_num": frame_stack} if frame_stack else {}
            return AtariEnvs(
                spec.kwargs["game"],
                num_envs,
                seed,
                threads=threads,
                clip_rewards=clip_rewards,
                life_loss_terminates=life_loss_terminates,
                options=emulator_options(spec, kwargs) | stack,
            )
        _check_kwargs(spec, kwargs)
        limit = {"max_episode_steps": time_limit(id, kwargs) or fallback_time_limit or -1}
        if render and _can_render(spec):
            kwargs = kwargs | {"render_mode": "rgb_array"}
        make = partial(
            _make_one, id, spec, kwargs | limit, list(map(resolved, wrappers)), frame_stack
        )
        options = {"frame_stack": frame_stack or 1, "action_bins": action_bins}
        if workers:
            return WorkerEnvs(make, num_envs, seed, workers, **options)
        return SerialEnvs(make, num_envs, seed, **options)


def _make_one(
    id: str,
    spec: EnvSpec,
    kwargs: dict[str, Any],
    wrappers: Sequence[Wrapping],
    frame_stack: int | None,
) -> gym.Env:
    if module := id.rpartition(":")[0]:
        import_module(module)  # in a worker, for whatever else it registers
    env = gym.make(spec, **_UNCHECKED | kwargs)
    if spec.id.startswith(minatar.PREFIX):
        env = minatar.FreshStart(env)
    return wrap(env, wrappers, frame_stack)


def time_limit(id: str, kwargs: dict[str, Any]) -> int | None:
    """The most steps that an episode can take, if there is such a number."""
    spec = find_spec(id)
    if is_atari(spec, kwargs):
        options = emulator_options(spec, kwargs)
        return options["max_num_frames_per_episode"] // options["frameskip"]
    limit = int(kwargs.get("max_episode_steps") or spec.max_episode_steps or 0)
    return limit if limit > 0 else None


class Probe(NamedTuple):
    """What presets may depend on."""

    suite: str
    observation_bytes: int
    gamma: float | None = None
    """The discount, if the environment is an MDP that states one."""


def probe(id: str, kwargs: dict[str, Any], **shaping: Any) -> Probe:
    """`shaping` holds the other arguments of `make_envs` that change what the agent sees."""
    spec = find_spec(id)
    if is_atari(spec, kwargs):
        options = {"img_height": 84, "img_width": 84} | emulator_options(spec, kwargs)
        return Probe("atari", options["img_height"] * options["img_width"])
    with closing(make_envs(id, kwargs=kwargs, **shaping)) as envs:
        mdp = getattr(envs.example and envs.example.unwrapped, "mdp", None)
        return Probe(
            _suite(envs.task.observation_space),
            sum(leaf.nbytes for leaf in leaves(envs.observation)) // envs.task.frame_stack,
            getattr(mdp, "gamma", None),
        )


def _suite(space: gym.Space) -> str:
    if any(map(is_image, leaves(space_tree(space)))):
        return "image" if is_image(space) else "mixed"
    return "discrete" if is_countable(space) else "vector"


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
    if name.startswith(factories.PREFIX) and name not in gym.registry:
        raise UserError(
            "This run's environment came from a function. Pass that again in Python, as env=..."
        )
    if name.startswith(minatar.PREFIX):
        minatar.register()
    try:
        namespace, base, version = parse_env_id(name)
        if version is None and (latest := find_highest_version(namespace, base)) is not None:
            name = f"{name}-v{latest}"
        spec = gym.registry[name]
    except (KeyError, gym.error.Error):
        raise UserError(f"No environment has the id {name}.{suggest(name, gym.registry)}") from None
    if str(spec.entry_point).startswith("gymnasium.envs.mujoco"):
        require_extra("mujoco", "mujoco")
    return spec


@contextmanager
def _explained(spec: EnvSpec, kwargs: dict[str, Any]) -> Iterator[None]:
    """A library's environment fails to start only on bad input. A user's keeps its traceback."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        entry = spec.entry_point
        if spec.id.startswith(factories.PREFIX):
            raise
        home = entry if isinstance(entry, str) else getattr(entry, "__module__", "")
        if not home.startswith(("gymnasium.", "ale_py.", "minatar.", "deeprl.")):
            raise
        given = f" with env.kwargs={kwargs}" if kwargs else ""
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        raise UserError(f"{spec.id} cannot start{given} ({reason}).") from None


def _creator(spec: EnvSpec) -> Any:
    entry = spec.entry_point
    return gym.envs.registration.load_env_creator(entry) if isinstance(entry, str) else entry


def _can_render(spec: EnvSpec) -> bool:
    creator = _creator(spec)
    modes = getattr(creator, "metadata", None)
    if isinstance(modes, dict) and "rgb_array" not in modes.get("render_modes", ()):
        return False
    parameters = inspect.signature(creator).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return takes_any or "render_mode" in parameters


def _check_kwargs(spec: EnvSpec, kwargs: dict[str, Any]) -> None:
    if not kwargs or spec.entry_point is None:
        return
    parameters = inspect.signature(_creator(spec)).parameters
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters.values()):
        _refuse_unknown(spec, kwargs, {*parameters, "max_episode_steps"})


def _refuse_unknown(spec: EnvSpec, kwargs: dict[str, Any], known: set[str]) -> None:
    for key in kwargs.keys() - known:
        raise UserError(f"{spec.id} takes no env.kwargs.{key}.{suggest(key, known)}")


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
