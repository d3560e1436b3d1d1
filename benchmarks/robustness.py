"""What checkpoints cost, and whether memory stays flat."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil

from benchmarks.common import ROOT, from_python
from deeprl.runs.training import Training

# A million real frames in replay. Learning is left out, so that this takes minutes, not an hour:
# compare the seconds a step with those of a run that learns.
MILLION_FRAMES = (
    "env=breakout steps=1.1e6 algo.replay.capacity=1e6 algo.warmup_steps=1.09e6 "
    "algo.update_every=1000 eval.episodes=1"
)


def checkpoint_cost() -> None:
    save, seconds = Training._save, []

    def timed_save(training: Training) -> None:
        start = time.perf_counter()
        save(training)
        seconds.append(time.perf_counter() - start)

    for overrides in "env=cartpole", "env=lunarlander", "algo=q_learning env=taxi", MILLION_FRAMES:
        seconds.clear()
        timing = patch.object(Training, "_save", timed_save)
        with timing, from_python(f"{overrides} eval.every=null") as run:
            size = sum(path.stat().st_size for path in run.path.rglob("*"))
        print(
            f"{overrides}: {len(seconds)} checkpoints, {sum(seconds):.3f} s, "
            f"{sum(seconds) / run.summary['train_seconds']:.1%} of training, "
            f"{1e6 * sum(seconds) / run.summary['steps']:.1f} µs a step, "
            f"folder {size / 1e6:.0f} MB",
            flush=True,
        )


def memory() -> None:
    """Resident memory over a CartPole run that refills its replay ten times."""
    with tempfile.TemporaryDirectory() as folder:
        overrides = ["steps=500000", "algo.replay.capacity=50000", "log.quiet=true", "device=cpu"]
        command = [sys.executable, "-m", "deeprl", "train", *overrides, f"run_dir={folder}"]
        process, sizes = subprocess.Popen(command, cwd=ROOT), []
        while not Path(folder, "agent.safetensors").exists() and process.poll() is None:
            if Path(folder, "config.yaml").exists():
                sizes.append(psutil.Process(process.pid).memory_info().rss / 1e6)
            time.sleep(0.1)
        process.wait()
    peaks = ", ".join(f"{max(tenth):.1f}" for tenth in np.array_split(sizes, 10))
    print(f"MB in each tenth of the run: {peaks}")
