"""What a run sends to TensorBoard, kept in step with checkpoints."""

import os
from contextlib import ExitStack
from pathlib import Path

import msgspec

from deeprl.config.settings import Settings, flatten
from deeprl.errors import UserError
from deeprl.reports.event_file import PREFIX, EventFile
from deeprl.reports.regret import Regret
from deeprl.reports.scores import Evaluation, Means
from deeprl.types import State, Step


class Recorder:
    """A checkpoint stores each file's length, and a resumed run cuts the files back to it."""

    def __init__(self, folder: Path, regret: Regret | None) -> None:
        self.regret = regret
        self._folder = folder
        self._lengths: dict[str, int] = {}
        self._files = ExitStack()
        self._count, self._score, self._length = 0, 0.0, 0
        self._info = Means()
        self.recent_return: float | None = None

    def open(self, step: int, seconds: float, settings: Settings, config_text: str) -> None:
        for path in self._paths():
            if path.name in self._lengths:
                os.truncate(path, self._lengths[path.name])
            else:
                path.unlink()
        self._events = EventFile(self._folder, step)
        self._files.enter_context(self._events.file)
        self._logged_at = step, seconds
        if not self._lengths:
            self._events.text(step, "config", config_text)
            self._events.hparams(_hparams(settings), ["eval/return"])

    def add_episodes(self, latest: Step) -> None:
        if self.regret is not None:
            self.regret.add(latest.action)
        for episode in latest.finished:
            self._count += 1
            self._score += episode.score
            self._length += episode.length
            if episode.info:
                self._info.add(episode.info)

    def log(self, step: int, seconds: float, metrics: dict[str, float]) -> dict[str, float]:
        """Record the means since the last call, and return all that was recorded."""
        speed = (step - self._logged_at[0]) / (seconds - self._logged_at[1])
        scalars = _prefixed("train", metrics) | {"time/steps_per_second": speed}
        if self.regret is not None:
            scalars |= self.regret.mark(step)
        if self._count:
            self.recent_return = scalars["episode/return"] = self._score / self._count
            scalars["episode/length"] = self._length / self._count
        scalars |= _prefixed("info", self._info.values())
        self._count, self._score, self._length, self._info = 0, 0.0, 0, Means()
        self._logged_at = step, seconds
        self.log_scalars(step, scalars)
        return scalars

    def log_evaluation(self, step: int, evaluation: Evaluation) -> dict[str, float]:
        length = sum(evaluation.lengths) / len(evaluation.lengths)
        scalars = {"return": evaluation.mean, "return_std": evaluation.std, "length": length}
        scalars = _prefixed("eval", scalars | _prefixed("info", evaluation.info))
        self.log_scalars(step, scalars)
        return scalars

    def log_scalars(self, step: int, scalars: dict[str, float]) -> None:
        self._events.scalars(step, scalars)
        self._events.file.flush()

    def log_picture(self, step: int, name: str, file: bytes) -> None:
        self._events.picture(step, name, file)

    def close(self) -> None:
        self._files.close()

    def state_dict(self) -> State:
        self._events.file.flush()
        os.fsync(self._events.file.fileno())
        return {
            "lengths": {path.name: path.stat().st_size for path in self._paths()},
            "window": [self._count, self._score, self._length],
            "info": self._info.sums,
            "regret": self.regret and self.regret.state_dict(),
        }

    def load_state_dict(self, state: State) -> None:
        self._lengths = state["lengths"]
        self._count, self._score, self._length = state["window"]
        self._info.sums = state["info"]
        if self.regret is not None:
            self.regret.load_state_dict(state["regret"])
        for path in self._paths():
            if path.is_symlink():
                raise UserError(f"{path} is a link, and resuming would write through it.")
            if path.stat().st_size < self._lengths.get(path.name, 0):
                raise UserError(
                    f"{path} is damaged (it has lost rows). Restore it from a copy, "
                    "or delete it to go on without."
                )

    def _paths(self) -> list[Path]:
        return list(self._folder.glob(f"{PREFIX}*.deeprl"))


def _prefixed(section: str, scalars: dict[str, float]) -> dict[str, float]:
    return {f"{section}/{name}": value for name, value in scalars.items()}


def _hparams(settings: Settings) -> dict[str, int | float | str]:
    chosen = {"algo", "env", "steps", "seed", "device", "precision"}
    config = {key: value for key, value in msgspec.to_builtins(settings).items() if key in chosen}
    return {
        key: value if isinstance(value, int | float) else str(value)
        for key, value in flatten(config).items()
        if not key.endswith("_partial_")
    }
