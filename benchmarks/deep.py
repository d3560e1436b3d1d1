"""Time to a trained agent, against SB3 with the RL Zoo's settings."""

import shutil
from functools import cache
from pathlib import Path

from benchmarks.common import FRESH_SEED, ROOT, from_shell, report, sb3, seeds, typical
from deeprl.envs import make_envs
from deeprl.replay import ReplayBuffer

# Kept, since the README's pictures are made from them.
PONG_RUNS = ROOT / "runs" / "benchmark-pong"
_SB3_PONG_STEPS = 30_000
_PONG_SEED = 90  # earlier ones informed the recipe


def cartpole() -> None:
    _side_by_side("cartpole", 475, our_seeds=20, their_seeds=3)


def lunarlander() -> None:
    _side_by_side("lunarlander", 200, our_seeds=10, their_seeds=1)


def control() -> None:
    _side_by_side("acrobot", -100, our_seeds=10, their_seeds=1)
    _side_by_side("mountaincar", -110, our_seeds=10, their_seeds=1)


def pong() -> None:
    peer = sb3_pong()
    for seed in seeds(2, _PONG_SEED):
        _against("algo=dqn env=pong", seed, _SB3_PONG_STEPS, _emptied(PONG_RUNS / f"seed{seed}"))
    ours = ReplayBuffer(make_envs("PongNoFrameskip-v4", 16).task, 100_000).nbytes / 100_000
    print(f"replay bytes a transition: deeprl {ours:.0f}, SB3 {peer['replay_bytes']:.0f}")


def sticky_pong() -> None:
    # Seeds 1 and 2 informed the recipe.
    for steps, seed in ("2e6", 3), ("1.2e6", 4):
        _against(f"algo=dqn env=atari env.id=ALE/Pong-v5 steps={steps}", seed, 200_000)


@cache
def sb3_pong() -> dict:
    out = _emptied(PONG_RUNS / "sb3")
    peer = sb3("pong", f"--steps={_SB3_PONG_STEPS}", "--seed=1", "--episodes=1", f"--out={out}")
    print(f"SB3, {peer['steps']:,} training steps: {peer['train_seconds']:.0f} s", flush=True)
    return peer


def _against(overrides: str, seed: int, sb3_steps: int, folder: Path | None = None) -> None:
    budget = sb3_pong()["train_seconds"] * sb3_steps / _SB3_PONG_STEPS
    run = from_shell(f"{overrides} eval.every=null", seed, folder)
    print(
        f"{overrides}, {run['precision']}, seed {seed}: {run['eval_return_mean']:.2f} over "
        f"{run['eval_episodes']} games, training {run['train_seconds']:.0f} s, "
        f"{run['train_seconds'] / budget:.2f} of the {budget:.0f} s of {sb3_steps:,} SB3 steps",
        flush=True,
    )


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def _side_by_side(env: str, target: float, our_seeds: int, their_seeds: int) -> None:
    ours = [from_shell(f"algo=dqn env={env}", seed) for seed in seeds(our_seeds, FRESH_SEED)]
    report(f"deeprl on {env}", ours, target)
    # On these small networks SB3 is faster with one thread than with two.
    theirs = [sb3(env, f"--seed={x}", "--threads=1", "--episodes=20") for x in seeds(their_seeds)]
    report(f"SB3 on {env}", theirs, target)
    for key in "train_seconds", "process_seconds":
        ratio = typical(theirs, key) / typical(ours, key)
        print(f"{key}: {typical(ours, key):.2f} against {typical(theirs, key):.1f}, {ratio:.1f}x")
