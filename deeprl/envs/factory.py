"""From a Gymnasium id to parallel environments."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from gymnasium.envs.registration import EnvSpec

from deeprl.envs import specs
from deeprl.envs.atari import AtariEnvs
from deeprl.envs.base import Envs
from deeprl.envs.builder import Recipe
from deeprl.envs.masks import Masks
from deeprl.envs.probe import Probe, informed, survey
from deeprl.envs.specs import emulator_options, find_spec, is_atari
from deeprl.envs.wrappers import Wrapper, resolved, wrapper_name
from deeprl.errors import UserError

SingleCopy = Literal["auto"] | bool
# An environment that allows one copy cannot be tried out again while that one is open.
_surveyed: dict[str, tuple[EnvSpec, Probe]] = {}


def make_envs(
    id: str,
    num_envs: int = 1,
    seed: int = 0,
    *,
    kwargs: dict[str, Any] | None = None,
    wrappers: Sequence[Wrapper] = (),
    frame_stack: int | None = None,
    action_bins: int | None = None,
    masks: Masks = "auto",
    single_copy: SingleCopy = "auto",
    construction_seed: int = 0,
    workers: int = 0,
    threads: int = 1,
    clip_rewards: bool = True,
    life_loss_terminates: bool = False,
    fallback_time_limit: int | None = None,
    fewer_if_needed: bool = False,
    render: bool = False,
) -> Envs:
    """Parallel environments for an id such as `CartPole-v1` or `my_module:MyEnv-v0`.

    `seed` decides the episodes, and `construction_seed` what a constructor draws, such as a map.
    An environment that allows only one copy refuses a higher `num_envs`, unless `fewer_if_needed`.
    A VectorEnv keeps its own number.

    `threads`, `clip_rewards` and `life_loss_terminates` apply to Atari alone, and `workers` to all
    the rest. `fallback_time_limit` applies where the id has no time limit of its own. With
    `render`, those that can draw themselves are made to do so as arrays.
    """
    spec, kwargs = find_spec(id), kwargs or {}
    with specs.start_explained(spec, kwargs):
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
        recipe = _recipe(id, kwargs, wrappers, frame_stack, action_bins, masks, construction_seed)
        if not recipe.well_behaved or single_copy is True:
            apart = has_process_each(num_envs, workers)
            found = _surveyed_once(recipe, wrappers, False if apart else single_copy)
            recipe = informed(recipe, found)
            if num_envs > 1 and found.single_copy and found.vector_size is None:
                if not fewer_if_needed:
                    raise too_many_copies(num_envs, found)
                num_envs = 1
        if render and specs.can_render(spec):
            kwargs = kwargs | {"render_mode": "rgb_array"}
        limit = recipe.time_limit or fallback_time_limit
        recipe = replace(recipe, kwargs=kwargs, time_limit=limit, camera=render)
        return recipe.many(num_envs, seed, workers)


def probe(
    id: str,
    kwargs: dict[str, Any],
    wrappers: Sequence[Wrapper] = (),
    single_copy: SingleCopy = "auto",
    **shaping: Any,
) -> Probe:
    """Tries the environment out afresh. The arguments are those of `make_envs`."""
    spec = find_spec(id)
    if is_atari(spec, kwargs):
        options = {"img_height": 84, "img_width": 84} | emulator_options(spec, kwargs)
        return Probe("atari", options["img_height"] * options["img_width"])
    with specs.start_explained(spec, kwargs):
        return _surveyed_once(_recipe(id, kwargs, wrappers, **shaping), wrappers, single_copy, True)


def has_process_each(num_envs: int, workers: int) -> bool:
    """Whether there are several copies, and no two of them share a process."""
    return workers >= num_envs > 1


def too_many_copies(num_envs: int, found: Probe) -> UserError:
    return UserError(
        f"env.num_envs={num_envs} is too many for this environment: {found.single_copy}. "
        f"Use env.num_envs=1. If a process of its own frees each copy, env.workers={num_envs} "
        "works too."
    )


def time_limit(id: str, kwargs: dict[str, Any]) -> int | None:
    """The most steps that an episode can take, if there is such a number."""
    spec = find_spec(id)
    if is_atari(spec, kwargs):
        options = emulator_options(spec, kwargs)
        return options["max_num_frames_per_episode"] // options["frameskip"]
    limit = int(kwargs.get("max_episode_steps") or spec.max_episode_steps or 0)
    return limit if limit > 0 else None


def _recipe(
    id: str,
    kwargs: dict[str, Any],
    wrappers: Sequence[Wrapper],
    frame_stack: int | None = None,
    action_bins: int | None = None,
    masks: Masks = "auto",
    construction_seed: int = 0,
) -> Recipe:
    spec = find_spec(id)
    specs.check_kwargs(spec, kwargs)
    plain = all(not callable(x) and wrapper_name(x).startswith("gymnasium.") for x in wrappers)
    return Recipe(
        id,
        spec,
        kwargs,
        list(map(resolved, wrappers)),
        frame_stack or 1,
        action_bins,
        masks,
        time_limit(id, kwargs),
        construction_seed,
        well_behaved=plain and specs.is_from_library(spec),
    )


def _surveyed_once(
    recipe: Recipe, wrappers: Sequence[Wrapper], single_copy: SingleCopy, afresh: bool = False
) -> Probe:
    key = repr((recipe.id, recipe.kwargs, list(wrappers), recipe.masks, single_copy))
    spec, found = _surveyed.get(key, (None, None))
    if afresh or found is None or spec is not recipe.spec:
        found = survey(recipe, try_two_copies=single_copy == "auto" and not recipe.well_behaved)
        if single_copy is True:
            found = found._replace(single_copy="env.single_copy=true says so")
        _surveyed[key] = recipe.spec, found
    return found
