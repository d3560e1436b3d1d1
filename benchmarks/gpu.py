"""Every check and timing that needs a GPU, in under nine minutes: python -m benchmarks.gpu

Each step has a time limit, and one that fails does not stop the others. The steps that compare
with SB3 need the `benchmark` extra.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

from benchmarks.common import ROOT

_SECONDS_IN_ALL = 520
_TRAIN = "-m deeprl train device=cuda eval.every=null log.quiet=true log.clip=false"
_NATURE = "algo=dqn_nature env=pong steps=12500 algo.warmup_steps=500 eval.episodes=1"
# Candidates for a GPU's defaults, which stay those of a CPU until these have been measured.
_FAST = "graphs=true precision=bfloat16"
_WIDE = f"{_FAST} env.num_envs=64"

# A name, the arguments of Python, and a limit in seconds.
STEPS = [
    ("CUDA tests", "-m pytest -q -m cuda -n 4 tests/test_devices.py", 120),
    ("SB3 on Pong", "benchmarks/sb3_peer.py pong --steps=4000 --device=cuda", 45),
    ("dqn_nature, eager float32", f"{_TRAIN} {_NATURE}", 45),
    ("dqn_nature, graphs, float32", f"{_TRAIN} {_NATURE} graphs=true", 30),
    ("dqn_nature, graphs, bfloat16", f"{_TRAIN} {_NATURE} {_FAST}", 30),
    *((f"Pong, seed {seed}", f"{_TRAIN} env=pong {_WIDE} seed={seed}", 60) for seed in (1, 2, 3)),
    ("sticky Pong", f"{_TRAIN} env=atari env.id=ALE/Pong-v5 steps=2e6 {_WIDE} seed=1", 180),
]


def run_step(arguments: str, seconds: float) -> tuple[bool, str]:
    with tempfile.TemporaryDirectory() as folder:
        trains = arguments.startswith(_TRAIN)
        command = [sys.executable, *arguments.split(), *[f"run_dir={folder}"] * trains]
        try:
            done = subprocess.run(
                command, cwd=ROOT, capture_output=True, text=True, timeout=seconds
            )
        except subprocess.TimeoutExpired:
            return False, f"not done after {seconds:.0f} s"
        if done.returncode:
            return False, f"failed\n{(done.stdout + done.stderr)[-3000:]}"
        last_line = done.stdout.strip().rpartition("\n")[2]
        if not trains and not last_line.startswith("{"):
            return True, last_line
        result = json.loads(Path(folder, "summary.json").read_text() if trains else last_line)
    spent = result["train_seconds"]
    score = f", score {result['eval_return_mean']:.2f}" if trains else ""
    return True, f"{spent:.1f} s, {result['steps'] / spent:,.0f} steps/s{score}"


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit(f"torch {torch.__version__} finds no CUDA device.")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    deadline, failures = time.monotonic() + _SECONDS_IN_ALL, 0
    for name, arguments, limit in STEPS:
        passed, text = run_step(arguments, max(0, min(limit, deadline - time.monotonic())))
        failures += not passed
        print(f"{name}: {text}", flush=True)
    sys.exit(bool(failures))
