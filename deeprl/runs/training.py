"""Drives the training loop, and logs, evaluates and saves when each is due."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import asdict
from functools import partial
from math import inf
from time import monotonic

from deeprl.agents import Agent
from deeprl.config.settings import Settings
from deeprl.envs import Envs
from deeprl.loop import Unanswered, interact
from deeprl.parts.schedules import next_tick, ticks
from deeprl.reports.console import Console
from deeprl.reports.recorder import Recorder
from deeprl.reports.regret import Regret
from deeprl.reports.scores import Evaluation
from deeprl.reports.summary import summarize
from deeprl.runs.assembly import final_evaluation_seed
from deeprl.runs.callbacks import Callback
from deeprl.runs.checkpoints import Checkpoints, check_storable
from deeprl.runs.episode_log import EpisodeLog
from deeprl.runs.folder import RunFolder, settings_as_yaml, write_agent
from deeprl.runs.global_random import global_state, set_global_state
from deeprl.runs.inspection import Inspection
from deeprl.runs.interrupts import Interrupted, Interrupts
from deeprl.runs.stopping import full_disk_explained, saved_if_stopped
from deeprl.runs.stopwatch import Stopwatch
from deeprl.seeding import derive_seed
from deeprl.types import State

# How long a signal waits for an environment that may have hung.
_SECONDS_TO_ANSWER, _SECONDS_TO_CLOSE = 2.0, 7.0


class Training:
    def __init__(
        self,
        settings: Settings,
        folder: RunFolder,
        envs: Envs,
        agent: Agent,
        clock: Stopwatch,
        checkpoints: Checkpoints,
        callbacks: Sequence[Callback] = (),
    ) -> None:
        self._settings, self._folder, self._envs, self._agent = settings, folder, envs, agent
        self._clock, self._checkpoints = clock, checkpoints
        self._callbacks, self._stopped = callbacks, False
        self._console = Console(settings)
        self._recorder = Recorder(folder.path, Regret.of(envs.example))
        self._episodes = EpisodeLog(folder.episodes)
        released = partial(envs.released, self._begin_new_episodes)
        self._inspection = Inspection(settings, folder, envs, agent, clock, released)
        self._interrupts = Interrupts()
        self._unanswered = Unanswered()
        # The step at which each chore was last done, so that a resumed run does each just once.
        self._last = {"log": 0 if settings.steps else -1, "eval": 0, "save": -1, "pictures": -1}
        self._unreported: dict[str, float] = {}  # logged, but not yet seen by the callbacks
        self._final: Evaluation | None = None
        self._set_next_save()

    def restore(self, state: State) -> None:
        """Take up a checkpoint whose agent is loaded already."""
        self._unanswered.actions = state["unanswered"]
        if not self._envs.load_state_dict(state["envs"]):
            self._begin_new_episodes()
        self._recorder.load_state_dict(state["recorder"])
        self._episodes.restore(state["episodes"], self._envs.steps)
        self._clock.add(state["seconds"])
        self._last, self._unreported = state["last"], state["unreported"]
        set_global_state(state["global_random"])
        self._inspection.refuse_divergence()  # to learn that its values were finite here
        if state["final"] and self._envs.steps >= self._settings.steps:
            self._final = Evaluation(**state["final"])

    def run(self, close_envs: Callable[[], None]) -> None:
        interrupts = self._interrupts
        with full_disk_explained(self._settings), interrupts.deferred():
            try:
                with closing(self._recorder), closing(self._console):
                    self._begin()
                    with (
                        saved_if_stopped(self._settings, self._save, self._agent_is_at_rest),
                        interrupts.breaking_in(_SECONDS_TO_ANSWER, self._agent_is_at_rest),
                    ):
                        self._train()
                        self._finish()
            finally:
                with suppress(Interrupted), interrupts.breaking_in(_SECONDS_TO_CLOSE, lambda: True):
                    close_envs()

    def _agent_is_at_rest(self) -> bool:
        """Whatever else fails may have left the agent half changed, and is never saved."""
        return self._unanswered.actions is not None or self._inspection.under_way

    def _begin(self) -> None:
        self._folder.write_settings(self._settings)
        self._folder.summary.unlink(missing_ok=True)  # only a finished run has one
        step, seconds = self._envs.steps, self._clock.seconds()
        self._recorder.open(step, seconds, self._settings, settings_as_yaml(self._settings))
        self._episodes.open()
        if self._last["save"] < 0:
            # From here on, a run without a checkpoint has lost it, and that of init_from may go.
            self._save()
        self._console.begin(self._envs, self._agent)

    def _begin_new_episodes(self) -> None:
        self._unanswered.actions = None
        self._agent.cut_episodes()
        self._console.warn("The environment did not replay exactly, so new episodes begin.")

    def _train(self) -> None:
        envs, interrupts = self._envs, self._interrupts
        self._call_back(self._unreported)
        due = self._do_chores()
        if self._stopped:
            return
        for step in interact(self._agent, envs, self._settings.steps, self._unanswered):
            if step.finished:
                self._recorder.add_episodes(step)
                self._episodes.add(step.finished, envs.steps, self._clock.seconds())
            if envs.steps >= due or interrupts.pending or monotonic() >= self._next_save:
                due = self._do_chores()
                if self._stopped:
                    return

    def _do_chores(self) -> int:
        """Do what is due, and return the step at which something next will be."""
        step, settings = self._envs.steps, self._settings
        if monotonic() >= self._next_save:
            self._save()
        if step >= settings.steps:
            return step
        due = settings.steps
        for name, period, chore in (
            ("log", settings.log.every, self._log),
            ("eval", settings.eval.every, self._evaluate_periodically),
            ("save", settings.checkpoint.every, self._save),
        ):
            if period is not None:
                if ticks(period, self._last[name], step):
                    chore()
                due = min(due, next_tick(period, step))
        self._interrupts.check()
        return due

    def _finish(self) -> None:
        step, self._stopped = self._envs.steps, True
        if self._last["log"] < step:
            self._log()
        self._inspection.refuse_divergence()
        write_agent(self._folder.final_agent, self._agent.weights(), self._envs.task, step, None)
        if self._final is None:
            self._final = self._evaluate(final_evaluation_seed(self._settings.seed))
            self._call_back(self._recorder.log_evaluation(step, self._final))
        if self._last["pictures"] < step:
            pictures = self._inspection.illustrate(self._recorder.regret, self._console)
            for name, file in pictures.items():
                self._recorder.log_picture(step, name, file)
            self._last["pictures"] = step
        self._save()
        summary = summarize(self._settings, step, self._clock.seconds(), self._final)
        self._folder.write_summary(summary)
        if not self._settings.checkpoint.keep_replay:
            self._checkpoints.drop_replay()
        self._console.end(summary, self._final, self._folder.size_bytes())

    def _log(self) -> None:
        if self._last["log"] <= 0:
            check_storable(self._agent.state_dict())  # better to fail now than at the end
        step = self._envs.steps
        scalars = self._recorder.log(step, self._clock.seconds(), self._agent.metrics())
        self._last["log"] = step
        self._episodes.flush()
        self._console.progress(step, scalars["time/steps_per_second"], self._recorder.recent_return)
        for note in self._agent.notes():
            self._console.note(note)
        self._call_back(scalars)

    def _evaluate_periodically(self) -> None:
        step = self._envs.steps
        evaluation = self._evaluate(derive_seed(self._settings.seed, "eval", step))
        self._console.evaluated(step, evaluation)
        self._call_back(self._recorder.log_evaluation(step, evaluation))

    def _evaluate(self, seed: int) -> Evaluation:
        evaluation = self._inspection.evaluate(seed, self._interrupts.check)
        self._last["eval"] = self._envs.steps
        return evaluation

    def _call_back(self, scalars: dict[str, float]) -> None:
        """Show the callbacks what was just logged, and log what they add to it."""
        if self._callbacks and scalars:
            self._unreported = scalars
            final = self._stopped or self._envs.steps >= self._settings.steps
            progress = self._inspection.call_back(self._callbacks, scalars, final)
            if added := {name: x for name, x in progress.scalars.items() if name not in scalars}:
                self._recorder.log_scalars(progress.step, added)
            self._stopped |= progress.stopped
        self._unreported = {}

    def _save(self) -> int:
        self._inspection.refuse_divergence()
        step = self._last["save"] = self._envs.steps
        self._checkpoints.save(
            {
                "agent": self._agent.state_dict(),
                "unanswered": self._unanswered.actions,
                "envs": self._envs.state_dict(),
                "recorder": self._recorder.state_dict(),
                "episodes": self._episodes.state_dict(),
                "seconds": self._clock.seconds(),
                "last": self._last,
                "unreported": self._unreported,
                "global_random": global_state(),
                "final": self._final and asdict(self._final),
            }
        )
        self._set_next_save()
        return step

    def _set_next_save(self) -> None:
        periods = self._settings.checkpoint
        self._next_save = inf if periods.every is None else monotonic() + periods.seconds
