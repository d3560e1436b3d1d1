"""From settings to a finished run: starting a new one, or resuming a stored one."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from deeprl.acceleration.hardware import torch_threads
from deeprl.agents import Agent
from deeprl.config.hardware import resolve_hardware
from deeprl.config.settings import Settings
from deeprl.envs import Envs
from deeprl.errors import UserError
from deeprl.runs.agent_file import agent_path, forget_score, load_weights, read_agent
from deeprl.runs.assembly import training_agent, training_envs
from deeprl.runs.callbacks import Callback
from deeprl.runs.checkpoints import Checkpoints
from deeprl.runs.files import config_version, locked, reading
from deeprl.runs.folder import RunFolder, check_storable_settings
from deeprl.runs.global_random import seeded_globals
from deeprl.runs.held_out import check_fit, check_numbering, held_out_task
from deeprl.runs.history import read_cells
from deeprl.runs.preflight import check_budget, check_disk, check_memory
from deeprl.runs.run import ActiveRun, Run, Stopwatch
from deeprl.runs.training import Training
from deeprl.runs.trust import refuse_internals
from deeprl.seeding import derive_seed
from deeprl.types import Task

_LARGE_REPLAY_BYTES = 2**27


def start(settings: Settings, callbacks: Sequence[Callback]) -> Run:
    clock = Stopwatch()
    refuse_internals(settings)
    settings = resolve_hardware(settings)
    check_storable_settings(settings)
    if settings.run_dir is not None:
        RunFolder(settings.run_dir).check_unused()
    with _set_up(settings) as (envs, agent, close_envs):
        _take_initial_weights(settings, agent, envs.task)
        check_disk(settings, agent)
        folder = RunFolder.create(settings)
        with locked(folder.path):
            folder.check_unused()  # again, now that no other process can get in between
            settings = folder.adopt(settings)
            run = ActiveRun(settings, folder, envs, agent, clock)
            Training(run, Checkpoints(folder.checkpoint), callbacks).run(close_envs)
    return Run(folder.path, settings, folder.read_summary())


def resume(folder: RunFolder, settings: Settings, callbacks: Sequence[Callback]) -> Run:
    """Continue the run in `folder`. `settings` are its own, with the user's changes."""
    clock = Stopwatch()
    settings = resolve_hardware(settings)
    check_storable_settings(settings)
    with locked(folder.path):
        finished_at = folder.read_summary()["steps"] if folder.summary.exists() else None
        if finished_at is not None and 0 <= finished_at - settings.steps < settings.env.num_envs:
            if not settings.checkpoint.keep_replay:
                Checkpoints(folder.checkpoint).drop_replay()
            if not settings.log.quiet:
                print(f"{folder.path} is finished. Extend it with steps= above {finished_at}.")
        else:
            settings = _continue(folder, settings, clock, callbacks)
    return Run(folder.path, settings, folder.read_summary())


def _continue(
    folder: RunFolder, settings: Settings, clock: Stopwatch, callbacks: Sequence[Callback]
) -> Settings:
    checkpoints = Checkpoints(folder.checkpoint)
    state = checkpoints.load()
    if state is None:
        _refuse_to_start_over(folder)
    elif settings.steps <= state["envs"]["steps"] - settings.env.num_envs:
        raise UserError(
            f"steps={settings.steps} is below the {state['envs']['steps']} it has done."
        )
    with _set_up(settings) as (envs, agent, close_envs):
        check_disk(settings, agent, already_stored=folder.size_bytes())
        if new_held_out := settings.eval.env != folder.read_settings().eval.env:
            settings = folder.adopt_held_out(settings)
        training = Training(ActiveRun(settings, folder, envs, agent, clock), checkpoints, callbacks)
        if state is None:
            _take_initial_weights(settings, agent, envs.task)
        else:
            with reading(checkpoints.path):
                agent.load_state_dict(state["agent"])
            training.restore(state)
        if new_held_out:
            forget_score(folder.best_agent)
        training.run(close_envs)
    return settings


def _refuse_to_start_over(folder: RunFolder) -> None:
    """Only a run that was killed before its first checkpoint may, since it has nothing to lose."""
    if folder.final_agent.exists() or folder.summary.exists():
        remedy = f"start a new run from its weights with init_from={folder.path}"
    # Format 1 wrote its first checkpoint late, and later ones write it before any episode.
    elif config_version(folder.config) > 1 and (
        folder.best_agent.exists() or (folder.episodes.exists() and read_cells(folder.episodes)[1])
    ):
        remedy = "start a new run in another run_dir"
    else:
        return
    raise UserError(
        f"{folder.path} has no checkpoint any more, so it cannot be continued. "
        f"Restore {folder.checkpoint} from a copy, or {remedy}"
    )


@contextmanager
def _set_up(settings: Settings) -> Iterator[tuple[Envs, Agent, Callable[[], None]]]:
    """The environments, the agent, and a function that closes the former if they are open."""
    with (
        torch_threads(int(settings.threads)),
        seeded_globals(derive_seed(settings.seed, "global")),
        ExitStack() as opened,
    ):
        with seeded_globals(derive_seed(settings.seed, "held out")):
            held_out = held_out_task(settings)  # first, as some environments allow only one copy
        envs = opened.enter_context(closing(training_envs(settings)))
        if held_out is not None:
            check_fit(envs.task, held_out, "eval.env")
            check_numbering(settings.env, settings.for_evaluation().env)
        yield envs, _checked_agent(settings, envs), opened.close


def _checked_agent(settings: Settings, envs: Envs) -> Agent:
    agent = training_agent(settings, envs)
    check_budget(settings)
    check_memory(settings, agent)
    if agent.replay_bytes() > _LARGE_REPLAY_BYTES:
        gc.collect()  # an earlier run's agent refers to itself, and so may still hold its replay
    return agent


def _take_initial_weights(settings: Settings, agent: Agent, task: Task) -> None:
    if settings.init_from is not None:
        source = RunFolder(settings.init_from)
        source.read_settings()  # says so if it is no run
        path = agent_path(source)
        load_weights(agent, task, read_agent(path), path)
        agent.cut_episodes()
