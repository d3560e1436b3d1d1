"""Ctrl-C and SIGTERM, held back until the run is at a point where it can be saved."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from types import FrameType

_SECONDS_BETWEEN_REMINDERS = 0.7


class Interrupted(KeyboardInterrupt):
    """The run was stopped and saved. The message says how to continue it."""

    def __init__(self, signal_number: int, message: str = "") -> None:
        super().__init__(message)
        self.signal_number = signal_number


class Interrupts:
    def __init__(self) -> None:
        self.pending = 0
        self._may_break: Callable[[], bool] = lambda: False
        self._patience, self._waiting_since = 0.0, 0.0
        self._over = threading.Event()
        self._reminder = threading.Thread(target=self._remind, daemon=True)

    def check(self) -> None:
        if self.pending:
            raise Interrupted(self.pending)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        on_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
        before = {number: signal.signal(number, self._handle) for number in numbers}
        try:
            yield
        finally:
            self._over.set()
            if self._reminder.is_alive():
                self._reminder.join()
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextmanager
    def breaking_in(self, after_seconds: float, when: Callable[[], bool]) -> Iterator[None]:
        """A signal that has waited so long for `check` raises `Interrupted` wherever `when` holds.

        That is how a run gets out of an environment that hangs.
        """
        self._patience, self._waiting_since = after_seconds, monotonic()
        before, self._may_break = self._may_break, when
        try:
            yield
        finally:
            self._may_break = before

    def _handle(self, number: int, _frame: FrameType | None) -> None:
        if not self.pending:
            self.pending, self._waiting_since = number, monotonic()
            if not self._over.is_set():
                self._reminder.start()
            return
        insistent = number == signal.SIGINT  # a second Ctrl-C does not wait
        if (insistent or monotonic() - self._waiting_since > self._patience) and self._may_break():
            self._waiting_since = monotonic()  # what unwinds now gets time to close
            raise Interrupted(self.pending)
        if insistent:
            raise KeyboardInterrupt

    def _remind(self) -> None:
        # Only a signal gets the main thread out of a blocking call.
        while not self._over.wait(_SECONDS_BETWEEN_REMINDERS):
            if hasattr(signal, "pthread_kill"):
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
            else:
                signal.raise_signal(signal.SIGTERM)
