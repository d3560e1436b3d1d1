"""Stops runs at random moments, resumes them, and compares them with undisturbed ones.

A run is stopped by SIGKILL, SIGTERM, SIGINT or an exception in its environment.

python -m benchmarks.kills [--kills 50]
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from tests.helpers import ROOT, outcome

FAULTY = ROOT / "benchmarks" / "faulty"
FAMILIES = [
    "algo=q_learning env=taxi steps=100000",
    "algo=linear_sarsa env=mountaincar steps=20000",
    "algo=dqn env=cartpole steps=30000 algo.replay.capacity=10000",
    "algo=dqn env=lunarlander steps=20000",
    "algo=dqn env=atari env.id=ALE/Breakout-v5 steps=3000 env.num_envs=4 algo.update_every=32 "
    "algo.replay.capacity=1500 env.kwargs.max_num_frames_per_episode=1000",
]
# Checkpoints are frequent, so that many kills land in the middle of one.
COMMON = ["device=cpu", "threads=1", "eval.episodes=2", "checkpoint.every=${deeprl.share:0.04}"]
EXCEPTION = "exception"
WAYS = [signal.SIGKILL] * 3 + [signal.SIGTERM, signal.SIGINT] + [EXCEPTION] * 2


def launch(folder: Path, *overrides: str, fails: bool = False) -> subprocess.Popen:
    """Start a run, and return once its folder is there to be resumed."""
    command = [sys.executable, "-m", "deeprl", "train", "log.quiet=true", *overrides]
    # Python imports a sitecustomize module at start-up, in workers too.
    faulty = {"PYTHONPATH": os.pathsep.join([str(FAULTY), str(ROOT)]), "FAULT": f"{folder}.fault"}
    environment = os.environ | faulty if fails else None
    process = subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, env=environment)
    while not (folder / "config.yaml").exists() and process.poll() is None:
        time.sleep(0.005)
    return process


def finish(process: subprocess.Popen) -> None:
    _, errors = process.communicate()
    if process.returncode:
        raise RuntimeError(errors.decode())


def killed_run_matches(
    overrides: str, scratch: Path, seed: int, kills: int, ways: Sequence = WAYS
) -> list[bool]:
    chance, settings = random.Random(seed), [*overrides.split(), *COMMON, f"seed={seed}"]
    whole = scratch / "whole"
    process = launch(whole, *settings, f"run_dir={whole}")
    started = time.time()
    finish(process)
    duration, expected = (whole / "summary.json").stat().st_mtime - started, outcome(whole)

    matches = []
    while len(matches) < kills:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        way = chance.choice(ways)
        process = launch(folder, *settings, f"run_dir={folder}", fails=way == EXCEPTION)
        time.sleep(chance.uniform(0, duration))
        if way == EXCEPTION:
            Path(f"{folder}.fault").touch()
        else:
            process.send_signal(way)
        _, errors = process.communicate()
        if not (folder / "summary.json").exists():  # else the kill came too late to count
            saved = way != EXCEPTION or b"Saved at step" in errors
            finish(launch(folder, f"resume={folder}"))
            matches.append(saved and outcome(folder) == expected)
    return matches


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    each, results = parser.parse_args().kills // len(FAMILIES), []
    for seed, family in enumerate(FAMILIES):
        with tempfile.TemporaryDirectory() as scratch:
            matches = killed_run_matches(family, Path(scratch), seed, each)
        print(f"{sum(matches)} of {len(matches)} identical: {family}", flush=True)
        results += matches
    print(f"{sum(results)} of {len(results)} identical")
    sys.exit(not all(results))
