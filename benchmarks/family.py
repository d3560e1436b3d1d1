"""Scores of the DQN family. No time is compared, so these run as sweeps, on all cores."""

import json
import tempfile

import deeprl
from benchmarks.common import FIRST_SEED, FRESH_SEED

FAMILY = "algo=dqn,double_dqn,c51,qr_dqn,iqn,munchausen,rainbow,pqn"
_ATARI = "env=atari env.id=BreakoutNoFrameskip-v4,BoxingNoFrameskip-v4,QbertNoFrameskip-v4"


def cartpole() -> None:
    _sweep(f"{FAMILY} env=cartpole", seeds=10, first=FRESH_SEED)


def acrobot() -> None:
    _sweep(f"{FAMILY} env=acrobot", seeds=10, first=FRESH_SEED)


def larger_tasks() -> None:
    _sweep("algo=rainbow,iqn env=lunarlander", seeds=3)
    _sweep("algo=dqn env=gym env.id=Pendulum-v1,InvertedPendulum-v5", seeds=3)


def atari() -> None:
    _sweep(f"algo=dqn {_ATARI}", seeds=1)
    _sweep(f"algo=random {_ATARI} steps=1", seeds=1)


def rainbow_pong() -> None:
    _sweep("algo=rainbow env=pong", seeds=1)


def _sweep(overrides: str, seeds: int, first: int = FIRST_SEED) -> None:
    words = [*overrides.split(), f"seed=range({first},{first + seeds})"]
    quick = "device=cpu", "eval.every=null", "log.clip=false"
    with tempfile.TemporaryDirectory() as folder:
        for run in deeprl.sweep(*words, *quick, run_dir=folder).runs:
            summary = json.loads((run / "summary.json").read_text())
            print(
                f"{run.name}: {summary['eval_return_mean']:.1f} ± {summary['eval_return_std']:.1f}"
            )
