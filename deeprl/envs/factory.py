"""From a Gymnasium id to parallel environments."""

from collections.abc import Sequence
from typing import Any

from deeprl.envs import specs
from deeprl.envs.blueprint import Blueprint
from deeprl.envs.engines.atari import AtariEnvs
from deeprl.envs.engines.base import Envs
from deeprl.envs.engines.dispatch import open_envs
from deeprl.envs.masks import Masks
from deeprl.envs.probe import SingleCopy, cached_probe, has_process_each, too_many_copies
from deeprl.envs.wrappers import Wrapper
from deeprl.errors import UserError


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
    fire_to_serve: bool = True,
    fallback_time_limit: int | None = None,
    fewer_if_needed: bool = False,
    render: bool = False,
) -> Envs:
    """Make parallel copies of a Gymnasium environment.

    Args:
        id: A registered id, such as `CartPole-v1` or `my_module:MyEnv-v0`.
        num_envs: The number of copies. A VectorEnv keeps its own number.
        seed: Decides the episodes.
        kwargs: Arguments for the environment's constructor, or for the Atari emulator.
        wrappers: Functions or import paths of the wrappers to apply, innermost first.
        frame_stack: The number of latest frames in each observation.
        action_bins: The number of values on offer in each dimension of a Box action.
        masks: "auto" looks for action masks, "always" expects them even if the first steps have
            none, and "reset" goes by what `reset` returns.
        single_copy: Whether only one copy can be open at a time. "auto" tries two.
        construction_seed: Decides what the constructor draws, such as a map.
        workers: The number of processes that step the copies. Atari uses `threads` instead.
        threads: The number of threads of the Atari emulator.
        clip_rewards: On Atari, whether the agent learns from the signs of the rewards.
        life_loss_terminates: On Atari, whether the agent sees a lost life as an episode's end.
        fire_to_serve: On Atari, whether FIRE replaces the first action of each life.
        fallback_time_limit: The time limit for an environment that has none of its own.
        fewer_if_needed: If only one copy can be open, make one rather than raise an error.
        render: Whether environments that can draw themselves should do so as arrays.
    """
    spec, kwargs = specs.find_spec(id), kwargs or {}
    with specs.start_failures_explained(spec, kwargs):
        if specs.is_atari(spec, kwargs):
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
                specs.emulator_options(spec, kwargs) | stack,
                threads=threads,
                clip_rewards=clip_rewards,
                life_loss_terminates=life_loss_terminates,
                fire_to_serve=fire_to_serve,
            )
        blueprint = Blueprint(
            id, kwargs, wrappers, frame_stack, action_bins, masks, construction_seed
        )
        if not blueprint.well_behaved or single_copy is True:
            apart = has_process_each(num_envs, workers)
            found = cached_probe(blueprint, False if apart else single_copy)
            found.add_to(blueprint)
            if num_envs > 1 and found.single_copy and found.vector_size is None:
                if not fewer_if_needed:
                    raise too_many_copies(num_envs, found)
                num_envs = 1
        if render and specs.can_render(spec):
            blueprint.kwargs = kwargs | {"render_mode": "rgb_array"}
        blueprint.time_limit = blueprint.time_limit or fallback_time_limit
        blueprint.draws_last_state = render
        return open_envs(blueprint, num_envs, seed, workers)
