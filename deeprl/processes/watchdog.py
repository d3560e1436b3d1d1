"""Ending a process that may be busy or hung, and doing so once its parent has died.

The watch is a small process of its own, since a thread cannot run while hung C code holds the
interpreter's lock.
"""

import atexit
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from time import monotonic, sleep

import psutil

_POLL_SECONDS = 0.2
_LONGEST_SAVE_SECONDS = 600
_SAVING_BYTES = 2**20


def python_command(function: Callable[..., None], arguments: tuple, *flags: str) -> list[str]:
    """The command that calls a function in a new Python process, with this one's `sys.path`."""
    call = f"from {function.__module__} import {function.__name__} as main; main{arguments!r}"
    code = f"import sys; sys.path[:] = sys.argv[1:]; {call}"
    return [sys.executable, *flags, "-c", code, *sys.path]


def end_with(parent: int, patience: float) -> None:
    """Have this process stopped if the process `parent` dies."""
    command = python_command(watch, (parent, os.getpid(), patience), "-S")
    # In a session of its own, Ctrl-C and a signal to the whole group pass it by.
    watcher = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    # These run last, so the watch also covers an environment that hangs while it closes.
    atexit.register(watcher.wait)
    atexit.register(watcher.kill)


def watch(parent_id: int, child_id: int, patience: float) -> None:
    with suppress(psutil.Error):
        child = psutil.Process(child_id)
        with suppress(psutil.Error):
            parent = psutil.Process(parent_id)
            while _is_alive(parent) and _is_alive(child):
                sleep(_POLL_SECONDS)
        if _is_alive(child):
            stop(child_id, patience)


def stop(process_id: int, patience: float) -> None:
    """Ask a process to end, and kill it after `patience` seconds, unless it is busy saving."""
    with suppress(psutil.Error):
        process = psutil.Process(process_id)
        began = waiting_since = monotonic()
        written = _bytes_written(process)
        while _is_alive(process):
            if (now := _bytes_written(process)) > written + _SAVING_BYTES:
                written, waiting_since = now, monotonic()
            if monotonic() > min(waiting_since + patience, began + _LONGEST_SAVE_SECONDS):
                kill(process_id)
            elif sys.platform != "win32":  # which has no gentle way to end a process
                process.terminate()  # again and again, since it ignores signals while it starts
            sleep(_POLL_SECONDS)


def kill(process_id: int) -> None:
    """Kill a process and all that it started, such as a simulator, which it cannot close now."""
    with suppress(psutil.Error):
        process = psutil.Process(process_id)
        for member in [process, *process.children(recursive=True)]:
            if member.pid != os.getpid():
                with suppress(psutil.Error):
                    member.kill()


def _is_alive(process: psutil.Process) -> bool:
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def _bytes_written(process: psutil.Process) -> int:
    with suppress(AttributeError, psutil.Error, OSError, RuntimeError, ValueError):
        return process.io_counters().write_bytes
    return 0  # not every system counts them
