import gc
import itertools

import pytest
import torch
from hypothesis import settings

import deeprl
from deeprl.processes.tuning import tuned_process
from tests import probes  # noqa: F401  (registers the probe environments)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


def pytest_collection_finish():
    with tuned_process():  # as the command line is, which saves time
        gc.set_threshold(20_000)


def pytest_unconfigure():
    gc.unfreeze()  # or Triton reports its frozen objects as leaks


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def train(tmp_path):
    """Trains quietly on a CPU, with the overrides in one string."""
    numbers = itertools.count()

    def run(overrides="", **settings):
        settings.setdefault("run_dir", tmp_path / f"run{next(numbers)}")
        common = (
            "device=cpu threads=1 log.quiet=true log.clip=false eval.every=null eval.episodes=3"
        )
        if "resume" not in overrides and "resume" not in settings:
            common += " recipe=fast"  # a test of the defaults says recipe=auto
        return deeprl.train(*f"{common} {overrides}".split(), **settings)

    return run
