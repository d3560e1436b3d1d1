"""Reports a run's progress to its folder, to the console and to the user's callbacks."""

import json
import platform
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from typing import Any

import ale_py
import gymnasium
import numpy as np
import torch

import deeprl
from deeprl.reports.console import Console
from deeprl.reports.recorder import Recorder
from deeprl.reports.regret import Regret
from deeprl.reports.scores import Evaluation
from deeprl.runs.agent_file import write_agent
from deeprl.runs.checkpoints import check_storable
from deeprl.runs.episode_log import EpisodeLog
from deeprl.runs.evaluation import final_evaluation_seed
from deeprl.runs.files import FORMAT_VERSION, config_text, write_atomically
from deeprl.runs.inspection import Inspection
from deeprl.runs.run import ActiveRun, Callback
from deeprl.seeding import derive_seed
from deeprl.types import State, Step


class Monitor:
    def __init__(
        self, run: ActiveRun, inspection: Inspection, callbacks: Sequence[Callback]
    ) -> None:
        self._run, self._inspection, self._callbacks = run, inspection, callbacks
        self.console = Console(run.settings)
        self._recorder = Recorder(run.folder.path, Regret.of(run.envs.example))
        self._episodes = EpisodeLog(run.folder.episodes)
        logged = 0 if run.settings.steps else -1  # a planner takes no steps, and logs once
        self.last_done = {"log": logged, "eval": 0, "save": -1, "pictures": -1}
        """The step at which each task was last done, so that a resumed run does each just once."""
        self.stopped = False
        """Whether training is over, perhaps because a callback stopped it."""
        self._unreported: dict[str, float] = {}  # logged, but not yet seen by the callbacks
        self._final: Evaluation | None = None

    def open(self) -> None:
        run = self._run
        write_atomically(run.folder.config, (text := config_text(run.settings)).encode())
        run.folder.summary.unlink(missing_ok=True)  # only a finished run has one
        self._recorder.open(run.envs.steps, run.clock.seconds(), run.settings, text)
        self._episodes.open()

    def close(self) -> None:
        with closing(self._recorder):
            self.console.close()

    def add_episodes(self, step: Step) -> None:
        self._recorder.add_episodes(step)
        self._episodes.add(step.finished, self._run.envs.steps, self._run.clock.seconds())

    def log(self) -> None:
        agent, step = self._run.agent, self._run.envs.steps
        if self.last_done["log"] <= 0:
            check_storable(agent.state_dict())  # better to fail now than at the end
        scalars = self._recorder.log(step, self._run.clock.seconds(), agent.metrics())
        self.last_done["log"] = step
        self._episodes.flush()
        self.console.progress(step, scalars["time/steps_per_second"], self._recorder.recent_return)
        for note in agent.notes():
            self.console.note(note)
        self._call_back(scalars)

    def evaluate(self) -> None:
        step = self._run.envs.steps
        evaluation = self._inspection.evaluate(derive_seed(self._run.settings.seed, "eval", step))
        self.last_done["eval"] = step
        self.console.evaluated(step, evaluation)
        self._call_back(self._recorder.log_evaluation(step, evaluation))

    def record_final_agent(self) -> Evaluation:
        """Store the agent, score it and draw its pictures. A resumed run repeats only the first."""
        run, step, self.stopped = self._run, self._run.envs.steps, True
        if self.last_done["log"] < step:
            self.log()
        self._inspection.refuse_divergence()
        write_agent(run.folder.final_agent, run.agent.weights(), run.envs.task, step, None)
        if self._final is None:
            self._final = self._inspection.evaluate(final_evaluation_seed(run.settings.seed))
            self.last_done["eval"] = step
            self._call_back(self._recorder.log_evaluation(step, self._final))
        if self.last_done["pictures"] < step:
            pictures = self._inspection.illustrate(self._recorder.regret, self.console)
            for name, file in pictures.items():
                self._recorder.log_picture(step, name, file)
            self.last_done["pictures"] = step
        return self._final

    def write_summary(self, final: Evaluation) -> dict[str, Any]:
        run, settings = self._run, self._run.settings
        libraries = deeprl, torch, gymnasium, ale_py, np
        summary = {
            "format_version": FORMAT_VERSION,
            "algo": settings.algo["name"],
            "env": settings.env.id,
            "eval_env": settings.for_evaluation().env.id,
            "seed": settings.seed,
            "steps": run.envs.steps,
            "train_seconds": run.clock.seconds(),
            "eval_return_mean": final.mean,
            "eval_return_std": final.std,
            "eval_episodes": len(final.returns),
            "eval_episodes_capped": final.capped,
            "eval_returns": final.returns,
            "eval_info": final.info,
            "device": settings.device,
            "precision": settings.precision,
            "threads": settings.threads,
            "versions": {"python": platform.python_version()}
            | {library.__name__: str(library.__version__) for library in libraries},
        }
        write_atomically(run.folder.summary, f"{json.dumps(summary, indent=2)}\n".encode())
        return summary

    def repeat_failed_callbacks(self) -> None:
        """If the run was saved because a callback failed, the callbacks get that call again."""
        self._call_back(self._unreported)

    def state_dict(self) -> State:
        return {
            "recorder": self._recorder.state_dict(),
            "episodes": self._episodes.state_dict(),
            "last": self.last_done,
            "unreported": self._unreported,
            "final": self._final and asdict(self._final),
        }

    def load_state_dict(self, state: State) -> None:
        step = self._run.envs.steps
        self._recorder.load_state_dict(state["recorder"])
        self._episodes.restore(state["episodes"], step)
        self.last_done, self._unreported = state["last"], state["unreported"]
        if state["final"] and step >= self._run.settings.steps:
            self._final = Evaluation(**state["final"])

    def _call_back(self, scalars: dict[str, float]) -> None:
        """Show the callbacks what was just logged, and log what they add to it."""
        if self._callbacks and scalars:
            self._unreported = scalars
            final = self.stopped or self._run.envs.steps >= self._run.settings.steps
            progress = self._inspection.call_back(self._callbacks, scalars, final)
            if added := {name: x for name, x in progress.scalars.items() if name not in scalars}:
                self._recorder.log_scalars(progress.step, added)
            self.stopped |= progress.stopped
        self._unreported = {}
