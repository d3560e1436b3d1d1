"""Measures every figure in docs/benchmarks.md, side by side with the peers.

    python -m benchmarks.run [SECTION...]

The machine should be otherwise idle.
"""

import argparse
import platform

import torch

from benchmarks import checks, commands, deep, family, ladder, robustness, same_work, untuned
from deeprl.processes.cores import cores

SECTIONS = {
    "cartpole": deep.cartpole,
    "lunarlander": deep.lunarlander,
    "pong": deep.pong,
    "sticky-pong": deep.sticky_pong,
    "control": deep.control,
    "untuned": untuned.small,
    "untuned-large": untuned.large,
    "ablation": untuned.ablation,
    "same-work": same_work.small,
    "same-work-pong": same_work.pong,
    "family-cartpole": family.cartpole,
    "family-acrobot": family.acrobot,
    "family-larger": family.larger_tasks,
    "rainbow-pong": family.rainbow_pong,
    "atari": family.atari,
    "commands": commands.commands,
    "rates": commands.rates,
    "scores": ladder.scores,
    "tabular-speed": ladder.tabular_speed,
    "default-times": ladder.default_times,
    "million-states": ladder.million_states,
    "checkpoints": robustness.checkpoint_cost,
    "checks": checks.main,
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
