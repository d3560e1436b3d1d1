"""A TensorBoard event file.

torch's SummaryWriter writes from a thread, so its file has no known length at a checkpoint and a
full disk goes unreported.
"""

import time
from io import BytesIO
from pathlib import Path
from textwrap import indent
from typing import Any

from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import summary

PREFIX = "events.out.tfevents."


class EventFile:
    def __init__(self, folder: Path, after_step: int) -> None:
        self.path = folder / f"{PREFIX}{time.time():.6f}.deeprl"
        self.file = self.path.open("xb")
        self._records = RecordWriter(self.file)
        self._write(file_version="brain.Event:2")
        # Tells a TensorBoard that is already open to drop what it read beyond the checkpoint.
        # It ignores the first such event, so a new run writes one too.
        self._write(step=after_step + 1, session_log=SessionLog(status=SessionLog.START))

    def scalars(self, step: int, values: dict[str, float]) -> None:
        parts = [Summary.Value(tag=tag, simple_value=value) for tag, value in values.items()]
        self._write(step=step, summary=Summary(value=parts))

    def text(self, step: int, tag: str, text: str) -> None:
        # Indented, it is a Markdown code block, in which no character has a meaning.
        self._write(step=step, summary=summary.text(tag, indent(text, "    ")))

    def picture(self, step: int, tag: str, file: bytes) -> None:
        """A PNG, or a GIF, which TensorBoard plays."""
        width, height = Image.open(BytesIO(file)).size
        image = Summary.Image(width=width, height=height, colorspace=4, encoded_image_string=file)
        self._write(step=step, summary=Summary(value=[Summary.Value(tag=tag, image=image)]))

    def hparams(self, values: dict[str, Any], metrics: list[str]) -> None:
        # No experiment summary: TensorBoard would apply one run's columns to all the others.
        _, start, _ = summary.hparams(values, dict.fromkeys(metrics, 0.0))
        self._write(summary=start)

    def _write(self, **fields: Any) -> None:
        self._records.write(Event(wall_time=time.time(), **fields).SerializeToString())
