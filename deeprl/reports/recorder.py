"""What a run sends to TensorBoard, kept in step with checkpoints."""

import os
import time
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path
from textwrap import indent
from typing import Any

import msgspec
from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import summary

from deeprl.config.settings import Settings, flatten
from deeprl.errors import UserError
from deeprl.reports.regret import Regret
from deeprl.reports.scores import Evaluation, Means
from deeprl.types import State, Step

_PREFIX = "events.out.tfevents."


class Recorder:
    """A checkpoint stores each file's length, and a resumed run cuts the files back to it.

    torch's SummaryWriter cannot serve. It writes from a thread, so its file has no known length at
    a checkpoint and a full disk goes unreported.
    """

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
        path = self._folder / f"{_PREFIX}{time.time():.6f}.deeprl"
        self._file = self._files.enter_context(path.open("xb"))
        self._write(file_version="brain.Event:2")
        # Tells a TensorBoard that is already open to drop what it read beyond the checkpoint.
        # It ignores the first such event, so a new run writes one too.
        self._write(step=step + 1, session_log=SessionLog(status=SessionLog.START))
        self._logged_at = step, seconds
        if not self._lengths:
            # Indented, it is a Markdown code block, in which no character has a meaning.
            self._write(step=step, summary=summary.text("config", indent(config_text, "    ")))
            # No experiment summary: TensorBoard would apply one run's columns to all the others.
            _, start, _ = summary.hparams(_hparams(settings), {"eval/return": 0.0})
            self._write(summary=start)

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
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._write(step=step, summary=Summary(value=values))
        self._file.flush()

    def log_picture(self, step: int, tag: str, file: bytes) -> None:
        """A PNG, or a GIF, which TensorBoard plays."""
        width, height = Image.open(BytesIO(file)).size
        image = Summary.Image(width=width, height=height, colorspace=4, encoded_image_string=file)
        self._write(step=step, summary=Summary(value=[Summary.Value(tag=tag, image=image)]))

    def close(self) -> None:
        self._files.close()

    def state_dict(self) -> State:
        self._file.flush()
        os.fsync(self._file.fileno())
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

    def _write(self, **fields: Any) -> None:
        RecordWriter(self._file).write(Event(wall_time=time.time(), **fields).SerializeToString())

    def _paths(self) -> list[Path]:
        return list(self._folder.glob(f"{_PREFIX}*.deeprl"))


def _prefixed(section: str, scalars: dict[str, float]) -> dict[str, float]:
    return {f"{section}/{name}": value for name, value in scalars.items()}


def _hparams(settings: Settings) -> dict[str, int | float | str]:
    config = msgspec.to_builtins(settings)
    chosen = {key: config[key] for key in ("algo", "env", "steps", "seed", "device", "precision")}
    return {
        key: value if isinstance(value, int | float) else str(value)
        for key, value in flatten(chosen).items()
        if not key.endswith("_partial_")
    }
