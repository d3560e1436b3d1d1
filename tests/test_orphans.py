"""Child processes end with their parent, even while they are busy or hung."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from deeprl.runs.checkpoints import Checkpoints
from deeprl.runs.files import locked
from tests.helpers import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

WORKER = """
from deeprl.processes.remote import Remote
from tests.hanging import hang
remote = Remote("tests.hanging", patience=0.2)
remote.ask(hang, "in_c")
remote.answer()
"""
SWEEP = """
import sys
from deeprl.commands.cli import main
from deeprl.sweeps import pool
pool._SECONDS_TO_SAVE = 3
sys.exit(main(
    "train -m algo=sarsa env=gym env.id=tests.hanging:Hanging-v0 env.kwargs.how=never,in_c "
    "steps=1e9 checkpoint.every=null eval.every=null run_dir=s --jobs=2".split()
))
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def leaving_no_process(code, *ready):
    """Gives the parent once the files `ready` exist, and then waits for its family to end."""
    parent = subprocess.Popen(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": str(ROOT)}
    )
    root = psutil.Process(parent.pid)
    family = [root]
    try:
        wait_until(lambda: all(Path(name).exists() for name in ready))
        wait_until(lambda: "sleep" in [x.name() for x in root.children(recursive=True)])
        family += root.children(recursive=True)
        yield parent
        wait_until(lambda: all(map(is_gone, family)))
    finally:
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        parent.wait()


def test_a_hung_worker_and_its_simulator_end_when_the_parent_is_killed():
    with leaving_no_process(WORKER, "hanging-in_c") as parent:
        parent.kill()


@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_stopped_sweep_saves_the_run_that_can_and_ends_the_one_that_hangs(name, status):
    with leaving_no_process(SWEEP, "hanging-in_c", "hanging-never") as parent:
        parent.send_signal(getattr(signal, name))
    assert parent.returncode == status
    assert Checkpoints(Path("s/env.kwargs.how=never/checkpoint")).load()["envs"]["steps"] >= 1_000
    for folder in "s", "s/env.kwargs.how=never", "s/env.kwargs.how=in_c":
        with locked(Path(folder)):
            pass
