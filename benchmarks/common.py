"""Running one measurement."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import deeprl
from deeprl.runs.run import Run

ROOT = Path(__file__).resolve().parent.parent
# Defaults were tuned on seeds from 100 up, and are reported on seeds from 1 up.
FIRST_SEED = 1
# Lower seeds informed the recipes of dqn and pqn.
FRESH_SEED = 3_001


def seeds(count: int, first: int = FIRST_SEED) -> range:
    return range(first, first + count)


def python(*arguments: str) -> tuple[str, float]:
    """The output and the wall time of a new process."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout, time.perf_counter() - start


def from_shell(overrides: str, seed: int = FIRST_SEED, folder: Path | None = None) -> dict:
    """The summary of `deeprl train` in a process of its own, with that process's wall time."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = folder or Path(scratch)
        settings = [*overrides.split(), "device=cpu", f"seed={seed}", f"run_dir={folder}"]
        _, seconds = python("-m", "deeprl", "train", *settings)
        return json.loads(Path(folder, "summary.json").read_text()) | {"process_seconds": seconds}


@contextmanager
def from_python(overrides: str, seed: int = FIRST_SEED) -> Iterator[Run]:
    with tempfile.TemporaryDirectory() as folder:
        settings = {"device": "cpu", "seed": seed, "run_dir": folder, "log.quiet": True}
        yield deeprl.train(*overrides.split(), **settings)


def sb3(*arguments: str) -> dict:
    return peer("sb3", *arguments)


def peer(name: str, *arguments: str) -> dict:
    output, seconds = python(f"benchmarks/{name}_peer.py", *arguments)
    return json.loads(output.splitlines()[-1]) | {"process_seconds": seconds}


def typical(results: Sequence[dict], key: str = "train_seconds") -> float:
    return median(result[key] for result in results)


def report(name: str, results: Sequence[dict], target: float) -> None:
    scores = [result["eval_return_mean"] for result in results]
    reached = sum(score >= target for score in scores)
    print(
        f"{name}: {reached} of {len(scores)} reach {target:g}, training {typical(results):.2f} s, "
        f"scores {', '.join(f'{score:.4g}' for score in scores)}",
        flush=True,
    )
