"""Running jobs on this machine's cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from typing import Any

from deeprl.config.settings import checked
from deeprl.processes.cores import cores
from deeprl.processes.remote import ProcessDiedError, Remote
from deeprl.processes.watchdog import stop
from deeprl.runs.interrupts import Interrupts
from deeprl.sweeps.jobs import JobResult
from deeprl.types import Count

_SECONDS_BETWEEN_SIGNAL_CHECKS = 0.2
_SECONDS_TO_SAVE = 8
_JOB_MODULE = JobResult.__module__


def run_jobs(
    jobs: Sequence[tuple[str, Callable[[], JobResult]]], at_once: int | None
) -> Iterator[JobResult]:
    """The results of named jobs as they finish. A job that crashes takes no other with it.

    Processes are kept for the next job, since starting one takes as long as a small run. On a
    signal the jobs in progress save, any that hang are killed, and `Interrupted` is raised.
    """
    count = min(len(jobs), cores() if at_once is None else checked(at_once, Count, "jobs"))
    if not count:
        return
    share = {"OMP_NUM_THREADS": str(max(1, cores() // count)), "DEEPRL_JOBS": str(count)}
    start, places = partial(Remote, _JOB_MODULE, _SECONDS_TO_SAVE, **share), cycle(range(count))
    waiting, interrupts = list(jobs)[::-1], Interrupts()
    running: dict[Future[Any], tuple[str, Remote]] = {}
    idle: list[Remote] = []
    stopping = False
    with ThreadPoolExecutor(2 * count) as threads, ExitStack() as stack:
        stack.callback(_close, running, idle)
        stack.enter_context(interrupts.deferred())
        while running or (waiting and not interrupts.pending):
            while waiting and len(running) < count and not interrupts.pending:
                name, job = waiting.pop()
                remote = idle.pop() if idle else start(DEEPRL_JOB=str(next(places)))
                remote.ask(job)
                running[threads.submit(remote.answer)] = name, remote
            if interrupts.pending and not stopping:
                stopping = True
                for _, remote in running.values():
                    threads.submit(stop, remote.process.pid, _SECONDS_TO_SAVE)
            for future in wait(running, _SECONDS_BETWEEN_SIGNAL_CHECKS, FIRST_COMPLETED).done:
                name, remote = running.pop(future)
                try:
                    result = future.result()
                    idle.append(remote)
                except ProcessDiedError as error:
                    result = JobResult(name, error=f"failed: {error}.")
                    remote.close()
                yield result
    interrupts.check()


def _close(running: dict[Any, tuple[str, Remote]], idle: list[Remote]) -> None:
    busy = [remote for _, remote in running.values()]  # after a second Ctrl-C
    for remote in busy:
        remote.kill()
    for remote in idle:
        remote.process.stdin.close()  # so that they all wind down together
    for remote in idle + busy:
        remote.close()
