"""A Python process that runs functions for us.

The children of multiprocessing import the user's script again, and torch with it. Those of loky
outlive a parent that is killed, and a call to them costs five times as much.
"""

import os
import pickle
import signal
import subprocess
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from time import monotonic
from typing import Any

from deeprl.errors import UserError
from deeprl.processes.tuning import tuned_process
from deeprl.processes.watchdog import end_with, kill, python_command

_SECONDS_TO_CLOSE = 5


class ProcessDiedError(UserError):
    pass


class Remote:
    """The process ends with its parent, even if that is killed while the process is busy or hung.

    It starts by importing `module`. Once orphaned it gets SIGTERM, and `patience` seconds to save.
    """

    def __init__(
        self, module: str, patience: float = _SECONDS_TO_CLOSE, **environment: str
    ) -> None:
        self._asked_at: float | None = None
        self.process: Any = subprocess.Popen(
            python_command(serve, (module, os.getpid(), patience)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | environment,
        )

    def ask(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._asked_at = monotonic()
        with suppress(OSError):  # a process that died is noticed when it fails to answer
            pickle.dump((function, arguments), self.process.stdin)
            self.process.stdin.flush()

    def answer(self) -> Any:
        try:
            result = pickle.load(self.process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise ProcessDiedError(f"its process died with status {self.process.wait()}") from None
        self._asked_at = None
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        for pipe in self.process.stdin, self.process.stdout:
            with suppress(OSError):
                pipe.close()
        # One that owes an answer has used some of its time, so the waits for several do not add up.
        used = 0 if self._asked_at is None else monotonic() - self._asked_at
        try:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(max(1, _SECONDS_TO_CLOSE - used))
        finally:
            self.kill()

    def kill(self) -> None:
        if self.process.poll() is None:
            kill(self.process.pid)
            self.process.wait()


def serve(module: str, parent: int, patience: float) -> None:
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.SIG_IGN)  # the parent may need us to save its checkpoint
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the user's code prints must not land in the pipe
    end_with(parent, patience)
    with tuned_process():
        import_module(module)
    with suppress(EOFError, BrokenPipeError), answers:
        while True:
            function, arguments = pickle.load(requests)
            try:
                result = function(*arguments)
            except UserError as error:
                result = error
            except Exception:
                result = RuntimeError(f"In a worker process:\n\n{traceback.format_exc()}")
            pickle.dump(result, answers)
            answers.flush()
