"""DQN and linear Q against SB3."""

from benchmarks.common import from_shell, report, sb3, seeds, typical
from deeprl.envs import make_envs
from deeprl.replay import ReplayBuffer


def cartpole() -> None:
    _side_by_side("cartpole", 475, our_seeds=20, their_seeds=5)


def lunarlander() -> None:
    _side_by_side("lunarlander", 200, our_seeds=5, their_seeds=1)


def control() -> None:
    for algo, env, target, count in (
        ("linear_q", "cartpole", 475, 10),
        ("dqn", "acrobot", -100, 5),
        ("dqn", "mountaincar", -110, 5),
    ):
        overrides = f"algo={algo} env={env}"
        report(overrides, [from_shell(overrides, seed) for seed in seeds(count)], target)


def pong() -> None:
    peer = sb3("pong", "--steps=60000")
    budget = peer["train_seconds"]
    print(f"SB3, 60,000 training steps: {budget:.0f} s", flush=True)
    for precision, count in ("auto", 2), ("float32", 1):
        for seed in seeds(count):
            run = from_shell(f"algo=dqn env=pong precision={precision}", seed)
            print(
                f"deeprl, {run['precision']}, seed {seed}: {run['eval_return_mean']:.2f} over "
                f"{run['eval_episodes']} games, training {run['train_seconds']:.0f} s "
                f"({run['train_seconds'] / budget:.2f} of SB3's), "
                f"process {run['process_seconds']:.0f} s",
                flush=True,
            )
    ours = ReplayBuffer(make_envs("PongNoFrameskip-v4", 16).task, 100_000).nbytes / 100_000
    print(f"replay bytes a transition: deeprl {ours:.0f}, SB3 {peer['replay_bytes']:.0f}")


def _side_by_side(env: str, target: float, our_seeds: int, their_seeds: int) -> None:
    ours = [from_shell(f"algo=dqn env={env}", seed) for seed in seeds(our_seeds)]
    report("deeprl", ours, target)
    # On these small networks SB3 is faster with one thread than with two.
    theirs = [sb3(env, f"--seed={seed}", "--threads=1") for seed in seeds(their_seeds)]
    report("SB3", theirs, target)
    for key in "train_seconds", "process_seconds":
        ratio = typical(theirs, key) / typical(ours, key)
        print(f"{key}: {typical(ours, key):.2f} against {typical(theirs, key):.1f}, {ratio:.1f}x")
