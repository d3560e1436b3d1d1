"""Drives the training loop, and logs, evaluates and saves when each is due."""

import errno
import shlex
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from math import inf
from time import monotonic

from deeprl.errors import UserError
from deeprl.loop import Unanswered, interact
from deeprl.parts.schedules import next_tick, ticks
from deeprl.runs.checkpoints import Checkpoints
from deeprl.runs.files import reading
from deeprl.runs.global_random import global_state, set_global_state
from deeprl.runs.inspection import Inspection
from deeprl.runs.interrupts import Interrupted, Interrupts
from deeprl.runs.monitor import Monitor
from deeprl.runs.run import ActiveRun, Callback
from deeprl.runs.trust import foreign_packages
from deeprl.types import State

# How long a signal waits for an environment that may have hung.
_SECONDS_TO_ANSWER, _SECONDS_TO_CLOSE = 2.0, 7.0
_OUT_OF_SPACE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


class Training:
    def __init__(
        self, run: ActiveRun, checkpoints: Checkpoints, callbacks: Sequence[Callback]
    ) -> None:
        self._run, self._checkpoints = run, checkpoints
        self._interrupts, self._unanswered = Interrupts(), Unanswered()
        released = partial(run.envs.released, self._begin_new_episodes)
        self._inspection = Inspection(run, released, self._interrupts.check)
        self._monitor = Monitor(run, self._inspection, callbacks)
        self._set_next_save()

    def run(self, close_envs: Callable[[], None]) -> None:
        """Train to the end. After a signal or a failure, save first if that is safe."""
        interrupts = self._interrupts
        with interrupts.deferred():
            try:
                with closing(self._monitor):
                    self._begin()
                    self._train_or_save()
            except OSError as error:
                if error.errno not in _OUT_OF_SPACE:
                    raise
                raise UserError(
                    f"Writing to {self._run.settings.run_dir} failed: {error.strerror}. The last "
                    f"checkpoint is intact. Free some space. {self._how_to_continue()}"
                ) from None
            finally:
                with suppress(Interrupted), interrupts.breaking_in(_SECONDS_TO_CLOSE, lambda: True):
                    close_envs()

    def restore(self, state: State) -> None:
        with reading(self._checkpoints.path):
            self._run.agent.load_state_dict(state["agent"])
        self._unanswered.actions = state["unanswered"]
        if not self._run.envs.load_state_dict(state["envs"]):
            self._begin_new_episodes()
        self._monitor.load_state_dict(state)
        self._run.clock.add(state["seconds"])
        set_global_state(state["global_random"], self._run.settings.device)
        self._inspection.refuse_divergence()  # to learn that its values were finite here

    def _begin(self) -> None:
        self._monitor.open()
        if self._monitor.last_done["save"] < 0:
            # From here on, a run without a checkpoint has lost it, and that of init_from may go.
            self._save()
        self._monitor.console.begin(self._run.envs, self._run.agent)

    def _train_or_save(self) -> None:
        try:
            with self._interrupts.breaking_in(_SECONDS_TO_ANSWER, self._agent_is_at_rest):
                self._train()
                self._finish()
        except Interrupted as stop:
            message = f"Saved at step {self._save():,}. {self._how_to_continue()}"
            raise Interrupted(stop.signal_number, message) from None
        except BaseException as failure:
            if self._agent_is_at_rest():
                try:
                    failure.add_note(f"Saved at step {self._save():,}. {self._how_to_continue()}")
                except Exception as error:  # it must not hide the first failure
                    failure.add_note(f"The last checkpoint stays, as no new one was saved: {error}")
            raise

    def _train(self) -> None:
        run, envs, monitor, interrupts = self._run, self._run.envs, self._monitor, self._interrupts
        monitor.repeat_failed_callbacks()
        due = self._do_what_is_due()
        if monitor.stopped:
            return
        for step in interact(run.agent, envs, run.settings.steps, self._unanswered):
            if step.finished:
                monitor.add_episodes(step)
            if envs.steps >= due or interrupts.pending or monotonic() >= self._next_save:
                due = self._do_what_is_due()
                if monitor.stopped:
                    return

    def _do_what_is_due(self) -> int:
        """Log, evaluate and save as due, and return the step at which one of them next will be."""
        step, settings, monitor = self._run.envs.steps, self._run.settings, self._monitor
        if monotonic() >= self._next_save:
            self._save()
        if step >= settings.steps:
            return step
        due = settings.steps
        for name, period, task in (
            ("log", settings.log.every, monitor.log),
            ("eval", settings.eval.every, monitor.evaluate),
            ("save", settings.checkpoint.every, self._save),
        ):
            if period is not None:
                if ticks(period, monitor.last_done[name], step):
                    task()
                due = min(due, next_tick(period, step))
        self._interrupts.check()
        return due

    def _finish(self) -> None:
        final = self._monitor.record_final_agent()
        self._save()
        summary = self._monitor.write_summary(final)
        if not self._run.settings.checkpoint.keep_replay:
            self._checkpoints.drop_replay()
        self._monitor.console.end(summary, final, self._run.folder.size_bytes())

    def _save(self) -> int:
        """Write a checkpoint, and return its step."""
        run = self._run
        self._inspection.refuse_divergence()
        self._monitor.last_done["save"] = run.envs.steps
        self._checkpoints.save(
            {
                "agent": run.agent.state_dict(),
                "unanswered": self._unanswered.actions,
                "envs": run.envs.state_dict(),
                **self._monitor.state_dict(),
                "seconds": run.clock.seconds(),
                "global_random": global_state(run.settings.device),
            }
        )
        self._set_next_save()
        return run.envs.steps

    def _set_next_save(self) -> None:
        periods = self._run.settings.checkpoint
        self._next_save = inf if periods.every is None else monotonic() + periods.seconds

    def _agent_is_at_rest(self) -> bool:
        """Any other failure may have left the agent half changed, and so is never saved."""
        return self._unanswered.actions is not None or self._inspection.under_way

    def _begin_new_episodes(self) -> None:
        self._unanswered.actions = None
        self._run.agent.cut_episodes()
        self._monitor.console.warn("Running episodes could not be rebuilt, so new ones begin.")

    def _how_to_continue(self) -> str:
        command = ["deeprl", "train", f"resume={self._run.settings.run_dir}"]
        if packages := foreign_packages(self._run.settings):
            command.append(f"trust={','.join(packages)}")
        return f"To continue:\n  {shlex.join(command)}"
