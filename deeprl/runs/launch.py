"""`deeprl.train`: starting a new run, or resuming a stored one."""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from hydra.core.override_parser.types import Override

from deeprl.acceleration.hardware import computing_on, torch_defaults, torch_threads
from deeprl.agents import Agent
from deeprl.config import catalog
from deeprl.config.changes import amend, is_made_in_python
from deeprl.config.compose import compose
from deeprl.config.overrides import from_keywords, parse, take
from deeprl.config.settings import Settings
from deeprl.envs import Envs
from deeprl.envs.functions import PREFIX, Factory, id_of, register
from deeprl.errors import UnsupportedError, UserError
from deeprl.runs.agent_file import agent_path, forget_score, load_weights, read_agent
from deeprl.runs.assembly import training_agent, training_envs
from deeprl.runs.checkpoints import Checkpoints
from deeprl.runs.episode_log import read_cells
from deeprl.runs.evaluation import check_fit, check_numbering, functions_forgotten, held_out_task
from deeprl.runs.files import config_text, config_version, locked
from deeprl.runs.folder import RunFolder, new_folder
from deeprl.runs.global_random import seeded_globals
from deeprl.runs.hardware_choices import resolve_hardware, resolve_resumed
from deeprl.runs.preflight import check_budget, check_disk, check_memory
from deeprl.runs.run import ActiveRun, Callback, Run, Stopwatch
from deeprl.runs.training import Training
from deeprl.runs.trust import refuse_internals, trusted_settings
from deeprl.seeding import derive_seed
from deeprl.types import Task

_LARGE_REPLAY_BYTES = 2**27


@torch_defaults()
def train(
    *overrides: str,
    config_dir: str | os.PathLike[str] | None = None,
    callbacks: Sequence[Callback] = (),
    eval_env: str | Factory | None = None,
    **settings: Any,
) -> Run:
    """Train an agent, or resume a run, and return the finished run.

    For example: `train("algo.lr=1e-3", algo="dqn", env="cartpole", eval={"episodes": 5})`.

    Args:
        overrides: Settings as text, just as on the command line.
        config_dir: A folder of your own config files.
        callbacks: Functions that are called with a `Progress` whenever the run logs or evaluates.
        eval_env: A held-out environment to evaluate on, as an id or a function that makes one.
        settings: Settings as keywords. `env` may also be a function that makes one environment,
            and `resume` names the folder of a run to continue.
    """
    if callable(callbacks) or not all(map(callable, callbacks := list(callbacks or ()))):
        raise UserError("callbacks must be a list of functions.")
    factory = settings.pop("env") if is_made_in_python(settings.get("env"), "env") else None
    eval_factory: Any = eval_env if is_made_in_python(eval_env, "eval_env") else None
    if eval_env is not None and eval_factory is None:
        settings["eval.env"] = {"id": eval_env} if isinstance(eval_env, str) else eval_env
    parsed = parse([*overrides, *from_keywords(settings)])
    trust = take(parsed, "trust") or ()
    if (run := take(parsed, "resume")) is not None:
        stored = trusted_settings(run, trust)
        with functions_forgotten(keep_new=True), locked((folder := RunFolder(run)).path):
            # Each function takes the id that the run stored for it, if there is one.
            if factory is not None:
                register(stored.env.id, factory)
            held_out = stored.eval.env.id or ""
            has_own_id = held_out.startswith(PREFIX) and held_out != stored.env.id
            if eval_factory is not None and has_own_id:
                register(held_out, eval_factory)
            elif eval_factory is not None:
                parsed += parse([f"eval.env.id={id_of(eval_factory)}"])
            given = [override.key_or_group for override in parsed]
            amended = resolve_resumed(amend(stored, parsed, run), stored.device, given)
            return _resume(folder, amended, callbacks)

    if factory is not None:
        parsed += parse(["env=gym", f"env.id={id_of(factory)}"])
    if eval_factory is not None:
        parsed += parse([f"eval.env.id={id_of(eval_factory)}"])
    with seeded_globals(0):  # composing opens the environment, which may draw from them
        try:
            return _start(compose(parsed, config_dir), callbacks)
        except UnsupportedError as error:
            able = ", ".join(_able_algorithms(parsed, config_dir))
            raise UnsupportedError(
                f"The algorithm cannot serve this environment: {error} These can: {able}."
            ) from None


def _able_algorithms(overrides: list[Override], config_dir: catalog.ConfigDir) -> list[str]:
    of_env = [override for override in overrides if override.key_or_group.startswith("env")]
    able = []
    for name in catalog.options("algo", config_dir):
        with suppress(UserError):
            trial = parse([f"algo={name}", "env.num_envs=1", "env.workers=0", "device=cpu"])
            settings = compose(of_env + trial, config_dir)
            with closing(training_envs(settings)) as envs:
                training_agent(resolve_hardware(settings), envs)
            able.append(name)
    return able


def _start(settings: Settings, callbacks: Sequence[Callback]) -> Run:
    clock = Stopwatch()
    refuse_internals(settings)
    settings = resolve_hardware(settings)
    config_text(settings)  # refuses settings that cannot be stored
    if settings.run_dir is not None:
        RunFolder(settings.run_dir).check_unused()
    with _set_up(settings) as (envs, agent, close_envs):
        _take_initial_weights(settings, agent, envs.task)
        check_disk(settings, agent)
        folder = RunFolder(new_folder(settings) if settings.run_dir is None else settings.run_dir)
        with locked(folder.path):
            folder.check_unused()  # again, now that no other process can get in between
            settings = folder.adopt(settings)
            run = ActiveRun(settings, folder, envs, agent, clock)
            Training(run, Checkpoints(folder.checkpoint), callbacks).run(close_envs)
    return Run(folder.path, settings, folder.read_summary())


def _resume(folder: RunFolder, settings: Settings, callbacks: Sequence[Callback]) -> Run:
    """Continue the run in `folder`, which is locked. `settings` have the user's changes."""
    clock, checkpoints = Stopwatch(), Checkpoints(folder.checkpoint)
    config_text(settings)
    summary = folder.read_summary() if folder.summary.exists() else None
    if summary is not None and 0 <= summary["steps"] - settings.steps < settings.env.num_envs:
        if not settings.checkpoint.keep_replay:
            checkpoints.drop_replay()
        if not settings.log.quiet:
            print(f"{folder.path} is finished. Extend it with steps= above {summary['steps']}.")
        return Run(folder.path, settings, summary)

    if (state := checkpoints.load()) is None:
        _refuse_to_start_over(folder)
    elif settings.steps <= (done := state["envs"]["steps"]) - settings.env.num_envs:
        raise UserError(f"steps={settings.steps} is below the {done} it has done.")
    with _set_up(settings) as (envs, agent, close_envs):
        check_disk(settings, agent, already_stored=folder.size_bytes())
        if new_held_out := settings.eval.env != folder.read_settings().eval.env:
            settings = folder.adopt(settings)
        training = Training(ActiveRun(settings, folder, envs, agent, clock), checkpoints, callbacks)
        if state is None:
            _take_initial_weights(settings, agent, envs.task)
        else:
            training.restore(state)
        if new_held_out:
            forget_score(folder.best_agent)
        training.run(close_envs)
    return Run(folder.path, settings, folder.read_summary())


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
        computing_on(settings.device),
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
        agent = training_agent(settings, envs)
        check_budget(settings)
        check_memory(settings, agent)
        if agent.replay_bytes() > _LARGE_REPLAY_BYTES:
            gc.collect()  # an earlier run's agent refers to itself, and may still hold its replay
        yield envs, agent, opened.close


def _take_initial_weights(settings: Settings, agent: Agent, task: Task) -> None:
    if settings.init_from is not None:
        source = RunFolder(settings.init_from)
        source.read_settings()  # says so if it is no run
        path = agent_path(source)
        load_weights(agent, task, read_agent(path), path)
        agent.cut_episodes()
