"""Looking at an agent in training: evaluations, callbacks and pictures, none of which alter it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress

import numpy as np

from deeprl.acceleration.hardware import torch_defaults
from deeprl.agents import Agent
from deeprl.agents.trained import TrainedAgent
from deeprl.config.settings import Settings
from deeprl.envs import Envs
from deeprl.errors import NotFiniteError
from deeprl.reports.console import Console
from deeprl.reports.pictures import draw_pictures
from deeprl.reports.regret import Regret
from deeprl.reports.scores import Evaluation
from deeprl.reports.state_values import value_table
from deeprl.reports.videos.clip import record_clip
from deeprl.runs.assembly import acting_agent, final_evaluation_seed, score
from deeprl.runs.callbacks import Callback, Progress
from deeprl.runs.evaluation import evaluation_policy
from deeprl.runs.files import write_atomically
from deeprl.runs.folder import RunFolder, read_agent, write_agent
from deeprl.runs.global_random import seeded_globals
from deeprl.runs.stopwatch import Stopwatch
from deeprl.seeding import derive_seed


class Inspection:
    """`released` gives a context in which another copy of the environment may be opened."""

    def __init__(
        self,
        settings: Settings,
        folder: RunFolder,
        envs: Envs,
        agent: Agent,
        clock: Stopwatch,
        released: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._settings, self._folder, self._envs, self._agent = settings, folder, envs, agent
        self._clock, self._released = clock, released
        self._first_observation, self._was_finite = envs.observation, False
        self.under_way = False
        """Whether training stands still for an inspection. It stays true after one that failed."""

    def frozen_agent(self) -> Agent:
        """A copy that is exactly what `deeprl.load` gives, and whose use cannot alter training."""
        copy = acting_agent(self._settings, self._envs.task, self._settings.device)
        copy.load_weights(self._agent.weights())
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
                raise NotFiniteError(
                    f"A Q-value became NaN or infinite at step {self._envs.steps:,}. "
                    "Try a lower algo.lr."
                )

    def evaluate(self, seed: int, each_step: Callable[[], None]) -> Evaluation:
        """Score the agent, and keep it as the run's best if it is."""
        step, task, best = self._envs.steps, self._envs.task, self._folder.best_agent
        with self._aside("evaluation"):
            self.refuse_divergence()
            copy = self.frozen_agent()
            try:
                with self._released():
                    evaluation = score(copy, self._settings.for_evaluation(), seed, each_step)
            except NotFiniteError as error:
                raise NotFiniteError(f"In the evaluation after step {step:,}: {error}") from None
            if not best.exists() or evaluation.mean >= read_agent(best)["score"]:
                write_agent(best, copy.weights(), task, step, evaluation.mean)
        return evaluation

    def call_back(
        self, callbacks: Sequence[Callback], scalars: dict[str, float], final: bool
    ) -> Progress:
        def copy_agent() -> TrainedAgent:
            return TrainedAgent(self.frozen_agent(), self._envs.task)

        step, seconds = self._envs.steps, self._clock.seconds()
        progress = Progress(step, seconds, dict(scalars), final, copy_agent)
        with self._aside("callbacks"):
            for callback in callbacks:
                callback(progress)
            progress.scalars = progress.checked_scalars()
        return progress

    def illustrate(self, regret: Regret | None, console: Console) -> dict[str, bytes]:
        """Print the table and write the pictures. Returns them and the clip, for TensorBoard."""
        with self._aside("pictures"):
            # No name here may hold the example: it may keep a licence for as long as it lives.
            agent = self.frozen_agent()
            pictures = draw_pictures(agent, self._envs.example, regret)
            for name, png in pictures.items():
                write_atomically(self._folder.path / f"{name}.png", png)
            console.table(value_table(agent, self._envs.example))
            if self._settings.log.clip and (gif := self._clip(agent, console)):
                pictures["video/clip"] = gif
        return pictures

    def _clip(self, agent: Agent, console: Console) -> bytes | None:
        settings = self._settings.for_evaluation()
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
        seed = derive_seed(self._settings.seed, purpose, self._envs.steps)
        with self._clock.paused(), seeded_globals(seed), torch_defaults():
            self.under_way = True
            yield
            self.under_way = False
