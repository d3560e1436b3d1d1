"""One run of a sweep, in whichever process it lands."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from uuid import UUID, uuid4

from deeprl.config.catalog import ConfigDir, folders
from deeprl.errors import UserError
from deeprl.processes.tuning import tuned_process
from deeprl.runs import layout

if TYPE_CHECKING:
    from deeprl.runs.run import Callback

_THIS_PROCESS = uuid4()


class JobResult(NamedTuple):
    name: str
    score: float | None = None
    error: str | None = None

    def __str__(self) -> str:
        return f"{self.name}: {self.error if self.score is None else format(self.score, '.5g')}"


@dataclass
class Job:
    """Trains in `folder`, or finishes the run that is there."""

    folder: Path
    overrides: list[str]
    config_dir: str | None
    # A cluster's process starts elsewhere, and must find the same files and modules.
    working_directory: str = field(default_factory=os.getcwd)
    module_path: list[str] = field(default_factory=lambda: list(sys.path))
    origin: UUID = _THIS_PROCESS

    @classmethod
    def base(cls, folder: Path, overrides: list[str], config_dir: ConfigDir) -> "Job":
        """What all jobs of the sweep in `folder` have in common."""
        own_config = None if config_dir is None else str(folders(config_dir)[0])
        return cls(folder.absolute(), overrides, own_config)

    def varied(self, name: str, overrides: list[str]) -> "Job":
        return replace(self, folder=self.folder / name, overrides=self.overrides + overrides)

    def __call__(self, callbacks: "Sequence[Callback]" = ()) -> JobResult:
        name = self.folder.name
        try:
            with _signals_heeded():
                return JobResult(name, self._train(callbacks))
        except UserError as error:
            return JobResult(name, error=f"failed. {error}")
        except KeyboardInterrupt:
            return JobResult(name, error="stopped")
        except Exception:
            return JobResult(name, error=f"failed.\n{traceback.format_exc()}")

    def _train(self, callbacks: "Sequence[Callback]") -> float:
        in_worker = self.origin != _THIS_PROCESS  # Hydra's basic launcher runs jobs in the caller's
        if in_worker:
            os.chdir(self.working_directory)
            sys.path += [path for path in self.module_path if path not in sys.path]
        with tuned_process() if in_worker and "torch" not in sys.modules else nullcontext():
            from deeprl.runs.launch import train
            from deeprl.sweeps.stored_runs import resume_arguments

        if (self.folder / layout.CONFIG).exists():
            arguments = resume_arguments(self.folder, self.overrides, self.config_dir)
            run = train(**arguments, callbacks=callbacks)
        else:
            lines = ["log.quiet=true", *self.overrides]
            run = train(
                *lines, config_dir=self.config_dir, run_dir=self.folder, callbacks=callbacks
            )
        return float(run.summary["eval_return_mean"])


@contextmanager
def _signals_heeded() -> Iterator[None]:
    """A worker ignores signals, but a job that is still setting up must heed them."""
    numbers = signal.SIGINT, signal.SIGTERM
    ignored = [number for number in numbers if signal.getsignal(number) == signal.SIG_IGN]
    if threading.current_thread() is not threading.main_thread():
        ignored = []
    try:
        for number in ignored:
            signal.signal(number, signal.default_int_handler)
        yield
    finally:
        for number in ignored:
            with suppress(KeyboardInterrupt):
                signal.signal(number, signal.SIG_IGN)
