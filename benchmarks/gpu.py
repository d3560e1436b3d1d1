"""Every check and timing that needs a GPU: python -m benchmarks.gpu [SECTION...]

The first sections settle the most. Each step has a time limit and prints its result at once, and
one that fails does not stop the others. `same-work` needs Stable-Baselines3.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import ROOT, seeds

_FIRST_SEED = 111  # earlier ones informed the recipes
_TRAIN = "-m deeprl train eval.every=null log.quiet=true log.clip=false"
_TESTS = "-m pytest -q --tb=short -m cuda -n 6 tests/test_devices.py"
_TIMED = f"{_TRAIN} graphs=true"
_STICKY_PONG = "env=atari env.id=ALE/Pong-v5 steps=2e6"
_NATURE = "algo=dqn_nature env=pong steps=40500 algo.warmup_steps=500 eval.episodes=1"

# The arguments of Python, and a limit in seconds.
SECTIONS = {
    "defaults": [
        (f"{_TRAIN} env=cartpole", 20),
        (f"{_TRAIN} env=cartpole device=cuda", 20),
        (f"{_TRAIN} env=pong", 150),
    ],
    "graphs": [(f"{_TESTS} -k graphs", 90)],
    "resume": [(f"{_TESTS} -k not(graphs)", 120)],
    "pong": [(f"{_TIMED} env=pong seed={seed}", 120) for seed in seeds(3, _FIRST_SEED)],
    "same-work": [
        ("benchmarks/sb3_peer.py pong --steps=4000 --device=cuda", 60),
        (f"{_TIMED} {_NATURE}", 60),
    ],
    "sticky-pong": [(f"{_TIMED} {_STICKY_PONG} seed={x}", 180) for x in seeds(2, _FIRST_SEED)],
    "breakout": [(f"{_TIMED} env=breakout steps=1e7 seed={_FIRST_SEED}", 900)],
}


def run_step(arguments: str, seconds: float) -> tuple[bool, str]:
    """Whether the step passed, and what to print of it."""
    with tempfile.TemporaryDirectory() as folder:
        trains = arguments.startswith(_TRAIN)
        command = [sys.executable, *arguments.split(), *[f"run_dir={folder}"] * trains]
        try:
            done = subprocess.run(
                command, cwd=ROOT, capture_output=True, text=True, timeout=seconds
            )
        except subprocess.TimeoutExpired:
            return False, f"not done after {seconds} s"
        if done.returncode:
            return False, f"failed\n{(done.stdout + done.stderr)[-3000:]}"
        last_line = done.stdout.strip().rpartition("\n")[2]
        if not trains and not last_line.startswith("{"):
            return True, last_line
        result = json.loads(Path(folder, "summary.json").read_text() if trains else last_line)
    spent = result["train_seconds"]
    score = f" on {result['device']}, score {result['eval_return_mean']:.2f}" if trains else ""
    return True, f"{spent:.1f} s, {result['steps'] / spent:,.0f} steps/s{score}"


if __name__ == "__main__":
    import torch

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    names = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(names) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    if not torch.cuda.is_available():
        sys.exit(f"torch {torch.__version__} finds no CUDA device.")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}", flush=True)
    failures = 0
    for name in names:
        for arguments, limit in SECTIONS[name]:
            passed, text = run_step(arguments, limit)
            failures += not passed
            print(f"{name}: {arguments.removeprefix(_TRAIN).strip()}: {text}", flush=True)
    sys.exit(bool(failures))
