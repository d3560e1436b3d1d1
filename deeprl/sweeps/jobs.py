"""The runs of a sweep, each of which can be trained in whichever process it lands."""

import os
import re
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import product
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import UUID, uuid4

from deeprl.config.catalog import ConfigDir, folders
from deeprl.config.overrides import MOST_RUNS
from deeprl.errors import UserError
from deeprl.processes.tuning import tuned_process
from deeprl.runs import layout

if TYPE_CHECKING:
    from deeprl.runs.run import Callback

_THIS_PROCESS = uuid4()
_LONGEST_NAME = 120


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

        lines = ["log.quiet=true", *self.overrides]
        keywords: dict[str, Any] = {"config_dir": self.config_dir, "run_dir": self.folder}
        if (self.folder / layout.CONFIG).exists():
            lines, keywords = [], resume_arguments(self.folder, self.overrides, self.config_dir)
        return float(train(*lines, **keywords, callbacks=callbacks).summary["eval_return_mean"])


@contextmanager
def _signals_heeded() -> Iterator[None]:
    """A worker ignores signals, but a job that is still setting up must heed them."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    ignored = [number for number in numbers if signal.getsignal(number) == signal.SIG_IGN]
    try:
        for number in ignored:
            signal.signal(number, signal.default_int_handler)
        yield
    finally:
        for number in ignored:
            with suppress(KeyboardInterrupt):
                signal.signal(number, signal.SIG_IGN)


def grid_jobs(base: Job, axes: dict[str, list[str]]) -> list[Job]:
    """`axes` has the values of each key that is varied."""
    if not 0 < prod(map(len, axes.values())) <= MOST_RUNS:
        raise UserError(f"A sweep must have between 1 and {MOST_RUNS:,} runs.")
    lines = [[f"{key}={value}" for value in values] for key, values in axes.items()]
    return [base.varied(_folder_name(sorted(own)), list(own)) for own in product(*lines)]


def _folder_name(overrides: list[str]) -> str:
    """A name that is readable, safe in any file system, and different for different overrides."""
    pairs = [line.lstrip("+").partition("=") for line in overrides]
    exact = ",".join(f"{key.replace('/', '.')}={value}" for key, _, value in pairs) or "run"
    safe = re.sub(r"[^A-Za-z0-9_.,=+-]+", "_", exact.replace("'", ""))[:_LONGEST_NAME]
    return safe if safe == exact else f"{safe}-{sha256(exact.encode()).hexdigest()[:6]}"
