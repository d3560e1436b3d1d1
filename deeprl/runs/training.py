"""Drives the training loop, and logs, evaluates and saves when each is due."""

import errno
import shlex
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict

import torch

from deeprl.agents import Agent
from deeprl.agents.trained import TrainedAgent
from deeprl.envs import Envs
from deeprl.errors import NotFiniteError, UserError
from deeprl.evaluation import Evaluation
from deeprl.loop import interact
from deeprl.reporting.console import Console
from deeprl.reporting.pictures import draw_pictures
from deeprl.reporting.recorder import Recorder
from deeprl.reporting.regret import Regret
from deeprl.reporting.summary import summarize
from deeprl.reporting.tables import value_table
from deeprl.runs.assembly import acting_agent, final_evaluation_seed, score
from deeprl.runs.callbacks import Callback, Progress
from deeprl.runs.checkpoints import Checkpoints, check_storable
from deeprl.runs.episode_log import EpisodeLog
from deeprl.runs.files import write_atomically
from deeprl.runs.folder import RunFolder, read_agent, settings_as_yaml, write_agent
from deeprl.runs.interrupts import Interrupted, Interrupts
from deeprl.runs.stopwatch import Stopwatch
from deeprl.runs.trust import foreign_packages
from deeprl.schedules import next_tick, ticks
from deeprl.seeding import derive_seed
from deeprl.settings import Settings
from deeprl.types import State
from deeprl.watching.clip import film_clip

_OUT_OF_SPACE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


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
        self._interrupts = Interrupts()
        # The step at which each chore was last done, so that a resumed run does each just once.
        self._last = {"log": 0 if settings.steps else -1, "eval": 0, "save": 0}
        self._final: Evaluation | None = None
        # deeprl's parts never draw from torch's global generator, but a user's dropout does.
        seed = derive_seed(settings.seed, "global")
        self._global_random = torch.Generator().manual_seed(seed).get_state()

    def restore(self, state: State) -> None:
        """Take up a checkpoint whose agent is loaded already."""
        if not self._envs.load_state_dict(state["envs"]):
            self._agent.cut_episodes()
            self._console.warn("The environment did not replay exactly, so new episodes begin.")
        self._recorder.load_state_dict(state["recorder"])
        self._episodes.restore(state["episodes"], self._envs.steps)
        self._clock.add(state["seconds"])
        self._last = state["last"]
        self._global_random = state.get("global_random", self._global_random)
        if state["final"] and self._envs.steps >= self._settings.steps:
            self._final = Evaluation(**state["final"])

    def run(self) -> None:
        try:
            with (
                self._interrupts.deferred(),
                closing(self._recorder),
                closing(self._console),
                torch.random.fork_rng(devices=[]),
            ):
                self._begin()
                try:
                    self._train()
                    self._finish()
                except Interrupted as stop:
                    self._save()
                    message = f"Saved at step {self._envs.steps:,}. {self._how_to_continue()}"
                    raise Interrupted(stop.signal_number, message) from None
        except OSError as error:
            if error.errno not in _OUT_OF_SPACE:
                raise
            raise UserError(
                f"Writing to {self._folder.path} failed: {error.strerror}. The last checkpoint is "
                f"intact. Free some space. {self._how_to_continue()}"
            ) from None

    def _begin(self) -> None:
        torch.set_rng_state(self._global_random)
        self._folder.write_settings(self._settings)
        self._folder.summary.unlink(missing_ok=True)  # only a finished run has one
        step, seconds = self._envs.steps, self._clock.seconds()
        self._recorder.open(step, seconds, self._settings, settings_as_yaml(self._settings))
        self._episodes.open()
        if self._settings.init_from is not None and step == 0:
            self._save()  # from here on, the other run may change or go
        self._console.begin(self._envs, self._agent)

    def _train(self) -> None:
        envs, interrupts = self._envs, self._interrupts
        due = self._do_chores()
        for step in interact(self._agent, envs, self._settings.steps):
            if step.finished:
                self._recorder.add_episodes(step)
                self._episodes.add(step.finished, envs.steps, self._clock.seconds())
            if envs.steps >= due or interrupts.pending:
                due = self._do_chores()
                if self._stopped:
                    return

    def _do_chores(self) -> int:
        """Do what is due, and return the step at which something next will be."""
        step, settings = self._envs.steps, self._settings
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
        write_agent(self._folder.final_agent, self._agent.weights(), self._envs.task, step, None)
        if self._final is None:
            self._final = self._evaluate(final_evaluation_seed(self._settings.seed))
            self._illustrate()
        self._save()
        summary = summarize(self._settings, step, self._clock.seconds(), self._final)
        self._folder.write_summary(summary)
        if not self._settings.checkpoint.keep_replay:
            self._checkpoints.drop_replay()
        self._console.end(summary, self._final, self._folder.size_bytes())

    def _log(self) -> None:
        if self._last["log"] <= 0:
            check_storable(self._agent.state_dict())  # better to fail now than at the end
        step = self._last["log"] = self._envs.steps
        scalars = self._recorder.log(step, self._clock.seconds(), self._agent.metrics())
        self._episodes.flush()
        self._console.progress(step, scalars["time/steps_per_second"], self._recorder.recent_return)
        for note in self._agent.notes():
            self._console.note(note)
        self._call_back(scalars)

    def _call_back(self, scalars: dict[str, float]) -> None:
        def copy_agent() -> TrainedAgent:
            return TrainedAgent(self._frozen_agent(), self._envs.task)

        if self._callbacks:
            step, seconds = self._envs.steps, self._clock.seconds()
            progress = Progress(step, seconds, scalars, self._stopped, copy_agent)
            with self._aside():
                for callback in self._callbacks:
                    callback(progress)
            self._stopped |= progress.stopped

    def _evaluate_periodically(self) -> None:
        evaluation = self._evaluate(derive_seed(self._settings.seed, "eval", self._envs.steps))
        self._console.evaluated(self._envs.steps, evaluation)

    def _evaluate(self, seed: int) -> Evaluation:
        step, task, best = self._envs.steps, self._envs.task, self._folder.best_agent
        with self._aside():
            copy = self._frozen_agent()
            try:
                evaluation = score(copy, self._settings, seed, self._interrupts.check)
            except NotFiniteError as error:
                raise NotFiniteError(f"In the evaluation after step {step:,}: {error}") from None
            if not best.exists() or evaluation.mean >= read_agent(best)["score"]:
                write_agent(best, copy.weights(), task, step, evaluation.mean)
        self._last["eval"] = step
        self._call_back(self._recorder.log_evaluation(step, evaluation))
        return evaluation

    def _illustrate(self) -> None:
        with self._aside():
            agent, env = self._frozen_agent(), self._envs.example
            for name, png in draw_pictures(agent, env, self._recorder.regret).items():
                write_atomically(self._folder.path / f"{name}.png", png)
                self._recorder.log_picture(self._envs.steps, name, png)
            self._console.table(value_table(agent, env))
            if self._settings.log.clip:
                self._log_clip(agent)

    def _log_clip(self, agent: Agent) -> None:
        try:
            gif = film_clip(agent, self._settings, final_evaluation_seed(self._settings.seed))
        except Exception as error:  # the environment's drawing must not cost the user a run
            self._console.note(f"There is no clip, as the environment failed to draw: {error}")
            return
        if gif is not None:
            self._recorder.log_picture(self._envs.steps, "video/clip", gif)

    @contextmanager
    def _aside(self) -> Iterator[None]:
        """For work that is no part of training, neither of its time nor of its random draws."""
        with self._clock.paused(), torch.random.fork_rng(devices=[]):
            yield

    def _frozen_agent(self) -> Agent:
        """A copy that is exactly what `deeprl.load` gives, and whose use cannot alter training."""
        copy = acting_agent(self._settings, self._envs.task, self._settings.device)
        copy.load_weights(self._agent.weights())
        return copy

    def _save(self) -> None:
        self._last["save"] = self._envs.steps
        self._checkpoints.save(
            {
                "agent": self._agent.state_dict(),
                "envs": self._envs.state_dict(),
                "recorder": self._recorder.state_dict(),
                "episodes": self._episodes.state_dict(),
                "seconds": self._clock.seconds(),
                "last": self._last,
                "global_random": torch.get_rng_state(),
                "final": self._final and asdict(self._final),
            }
        )

    def _how_to_continue(self) -> str:
        command = ["deeprl", "train", f"resume={self._folder.path}"]
        if packages := foreign_packages(self._settings):
            command.append(f"trust={','.join(packages)}")
        return f"To continue:\n  {shlex.join(command)}"
