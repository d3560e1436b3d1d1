"""Measures every figure in docs/benchmarks.md, side by side with Stable-Baselines3 (SB3).

    python -m benchmarks.run [SECTION...]

Runs go one at a time, and the machine should be otherwise idle.
"""

import argparse
import platform

import torch

from benchmarks import deep, ladder, robustness
from deeprl.cores import cores

SECTIONS = {
    "cartpole": deep.cartpole,
    "lunarlander": deep.lunarlander,
    "pong": deep.pong,
    "control": deep.control,
    "scores": ladder.scores,
    "tabular-speed": ladder.tabular_speed,
    "default-times": ladder.default_times,
    "million-states": ladder.million_states,
    "checkpoints": robustness.checkpoint_cost,
    "memory": robustness.memory,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    names = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(names) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    print(f"{platform.machine()}, {cores()} cores, torch {torch.__version__}")
    for name in names:
        print(f"\n## {name}", flush=True)
        SECTIONS[name]()
