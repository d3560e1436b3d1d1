"""Steps per second with the peer's network, batch and replay ratio.

deeprl's time includes set-up, warm-up and checkpoints. A peer's is training alone where it can be.
"""

from functools import partial

from benchmarks.common import from_shell, peer, sb3

_PLAIN = "algo=dqn_nature algo.learner.max_grad_norm=null"
_QR = f"{_PLAIN} algo/head=quantile algo/loss=quantile algo.head.dueling=false"
_RAINBOW = (
    f"{_PLAIN} algo/head=categorical algo/loss=categorical algo.loss.double=true "
    "algo/replay=prioritized algo/policy=greedy algo.network.noise=0.5 algo.replay.n_step=3 "
    "algo.replay.capacity=20000 algo.gradient_steps=1 algo.lr=1e-4 env.num_envs=8"
)
_SMALL_RAINBOW = "algo.encoder.widths=[128,128] algo.update_every=8 algo.learner.target_period=4000"
_WARMUP = 500
tianshou = partial(peer, "tianshou")


def small() -> None:
    # Pairs take turns, so that a slow spell of the machine hits both.
    for seed in 1, 2, 3:
        ours = _rate(f"{_PLAIN} env=cartpole", 50_000, warmup=0, seed=seed)  # SBX never clips
        _compare("256x256 DQN", ours, "SBX", sb3("cartpole", "--library=sbx", f"--seed={seed}"))
    ours = _rate("algo=dqn_nature env=cartpole", 50_000, warmup=0)
    _compare("256x256 DQN", ours, "SB3", sb3("cartpole", "--threads=1", "--seed=1"))
    ours = _rate(f"{_QR} env=cartpole algo.head.quantiles=10", 20_000, warmup=0)
    theirs = sb3("cartpole", "--library=qrdqn", "--threads=1", "--steps=20000")
    _compare("256x256 QR-DQN", ours, "sb3-contrib", theirs)
    ours = _rate(f"{_RAINBOW} env=cartpole {_SMALL_RAINBOW}", 20_000)
    theirs = tianshou("cartpole", "--threads=1", "--steps=20000")
    _compare("128x128 Rainbow", ours, "Tianshou", theirs)


def pong() -> None:
    quantiles = f"{_QR} algo.head.quantiles=200"
    for name, overrides, theirs in (
        ("SB3", "algo=dqn_nature", partial(sb3, "pong", "--steps=3000")),
        ("sb3-contrib", quantiles, partial(sb3, "pong", "--library=qrdqn", "--steps=1500")),
        ("Tianshou", _RAINBOW, partial(tianshou, "pong", "--steps=1000")),
    ):
        _compare("Nature CNN", _rate(f"{overrides} env=pong", 6_000), name, theirs())


def _rate(overrides: str, steps: int, warmup: int = _WARMUP, seed: int = 1) -> float:
    """Of `steps` steps beyond `warmup`. With none, the preset's counts, as the peer's does."""
    budget = f"steps={steps + warmup}" + f" algo.warmup_steps={warmup}" * bool(warmup)
    quick = "eval.every=null eval.episodes=1 log.clip=false"
    return steps / from_shell(f"{overrides} {budget} {quick}", seed)["train_seconds"]


def _compare(work: str, ours: float, name: str, result: dict) -> None:
    theirs = result["steps"] / result["train_seconds"]
    print(f"{work}: deeprl {ours:,.0f}, {name} {theirs:,.0f}, {ours / theirs:.2f}x", flush=True)
