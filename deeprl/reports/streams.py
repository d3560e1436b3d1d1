"""Output streams that survive a closed pipe and characters that they cannot encode."""

import os
from pathlib import Path
from typing import Any, TextIO


class Forgiving:
    """A stream that escapes what its encoding lacks, and falls silent when its reader has gone."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        encoding = getattr(self._stream, "encoding", None) or "utf-8"
        escaped = text.encode(encoding, "backslashreplace").decode(encoding)
        self._attempt(self._stream.write, escaped)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _attempt(self, method: Any, *arguments: str) -> None:
        try:
            method(*arguments)
        except BrokenPipeError:
            # Python flushes once more as it exits, so the descriptor itself must lead nowhere.
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


def forgiving(stream: TextIO | None) -> Any:
    return stream and Forgiving(stream)
