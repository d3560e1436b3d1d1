"""Evaluations, callbacks and pictures. They use a copy of the agent, so training cannot notice."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import numpy as np

from deeprl.acceleration.hardware import torch_defaults
from deeprl.agents import Agent
from deeprl.agents.trained import TrainedAgent
from deeprl.errors import NotFiniteError, UserError, diverged
from deeprl.reports.console import Console
from deeprl.reports.pictures import draw_pictures, value_table
from deeprl.reports.regret import Regret
from deeprl.reports.scores import Evaluation
from deeprl.reports.videos.episodes import record_clip
from deeprl.runs.agent_file import read_agent, write_agent
from deeprl.runs.assembly import acting_agent
from deeprl.runs.evaluation import evaluation_policy, final_evaluation_seed, score
from deeprl.runs.files import write_atomically
from deeprl.runs.global_random import seeded_globals
from deeprl.runs.run import ActiveRun, Callback, Progress
from deeprl.seeding import derive_seed


class Inspection:
    """`released` gives a context in which another copy of the environment may be opened.

    `each_step` is called throughout an evaluation, so that a signal can end it.
    """

    def __init__(
        self,
        run: ActiveRun,
        released: Callable[[], AbstractContextManager[None]],
        each_step: Callable[[], None],
    ) -> None:
        self._run, self._released, self._each_step = run, released, each_step
        self._first_observation, self._was_finite = run.envs.observation, False
        self.under_way = False
        """Whether training stands still for an inspection. It stays true after one that failed."""

    def frozen_agent(self) -> Agent:
        """A copy that is exactly what `deeprl.load` gives, and whose use cannot alter training."""
        copy = acting_agent(self._run.settings, self._run.envs.task, self._run.settings.device)
        copy.load_weights(self._run.agent.weights())
        return copy

    def refuse_divergence(self) -> None:
        """Weights can be finite and still overflow, and a user's agent may check nothing.

        Values that have never been finite are the agent's own choice, as with an optimistic start.
        """
        with seeded_globals(0), np.errstate(all="ignore"), suppress(NotImplementedError):
            values = self.frozen_agent().q_values(self._first_observation).max(-1)
            if np.isfinite(values).all():
                self._was_finite = True
            elif self._was_finite:
                raise diverged("A Q-value", self._run.envs.steps)

    def evaluate(self, seed: int) -> Evaluation:
        """Score the agent, and keep it as the run's best if it is."""
        run, settings = self._run, self._run.settings.for_evaluation()
        step, task, best = run.envs.steps, run.envs.task, run.folder.best_agent
        with self._aside("evaluation"):
            self.refuse_divergence()
            copy = self.frozen_agent()
            try:
                with self._released():
                    evaluation = score(copy, settings, seed, self._each_step)
            except NotFiniteError as error:
                raise NotFiniteError(f"In the evaluation after step {step:,}: {error}") from None
            if not best.exists() or evaluation.mean >= read_agent(best)["score"]:
                write_agent(best, copy.weights(), task, step, evaluation.mean)
        return evaluation

    def call_back(
        self, callbacks: Sequence[Callback], scalars: dict[str, float], final: bool
    ) -> Progress:
        def copy_agent() -> TrainedAgent:
            return TrainedAgent(self.frozen_agent(), self._run.envs.task)

        step, seconds = self._run.envs.steps, self._run.clock.seconds()
        progress = Progress(step, seconds, dict(scalars), final, copy_agent)
        with self._aside("callbacks"):
            for callback in callbacks:
                callback(progress)
            progress.scalars = {str(name): _number(name, x) for name, x in progress.scalars.items()}
        return progress

    def illustrate(self, regret: Regret | None, console: Console) -> dict[str, bytes]:
        """Print the table and write the pictures. Returns them and the clip, for TensorBoard."""
        with self._aside("pictures"):
            # No name here may hold the example: it may keep a licence for as long as it lives.
            agent = self.frozen_agent()
            pictures = draw_pictures(agent, self._run.envs.example, regret)
            for name, png in pictures.items():
                write_atomically(self._run.folder.path / f"{name}.png", png)
            console.table(value_table(agent, self._run.envs.example))
            if self._run.settings.log.clip and (gif := self._clip(agent, console)):
                pictures["video/clip"] = gif
        return pictures

    def _clip(self, agent: Agent, console: Console) -> bytes | None:
        settings = self._run.settings.for_evaluation()
        with self._released():
            try:
                seed = final_evaluation_seed(settings.seed)
                act = evaluation_policy(agent, settings.eval.epsilon, seed)
                return record_clip(act, settings, seed)
            except Exception as error:  # the environment's drawing must not cost the user a run
                console.note(f"There is no clip, as the environment failed to draw: {error}")
                return None

    @contextmanager
    def _aside(self, purpose: str) -> Iterator[None]:
        """For work that is no part of training, neither of its time nor of its random draws."""
        seed = derive_seed(self._run.settings.seed, purpose, self._run.envs.steps)
        with self._run.clock.paused(), seeded_globals(seed), torch_defaults():
            self.under_way = True
            yield
            self.under_way = False


def _number(name: str, value: Any) -> float:
    with suppress(TypeError, ValueError, RuntimeError):
        return float(value)
    raise UserError(
        f"A callback set progress.scalars[{name!r}] to {value!r:.200}. "
        "Only a single number can be logged."
    )
