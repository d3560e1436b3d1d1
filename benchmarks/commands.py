"""Every command, algorithm and family of environments, small and ten times larger."""

import shutil
import tempfile
import time
from pathlib import Path

import deeprl
from benchmarks.common import from_python, python
from benchmarks.family import FAMILY

_QUICK = "eval.every=null eval.episodes=1 log.clip=false"


def commands() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch)
        run = top / "alone" / "0"
        for command in "list", "--help":
            _time(command)
        in_a_row = sum(
            _shell(f"train seed={seed} run_dir={top / 'alone' / str(seed)}") for seed in range(10)
        )
        as_sweep = _shell(f"train -m seed=range(10) run_dir={top / 'sweep'}")
        print(
            f"ten CartPole seeds: {in_a_row:.1f} s in a row, {as_sweep:.1f} s as a sweep, "
            f"{as_sweep / in_a_row:.2f}x"
        )
        for copy in range(10):
            shutil.copytree(top / "sweep", top / "hundred" / str(copy))
        for folder in "sweep", "hundred":
            _time(f"plot {top / folder} --out {top / 'a.png'}", f"plot, {folder}")
            _time_call(f"plot, {folder}", deeprl.plot, top / folder, out=top / "a.png")
        for episodes in 20, 200:
            _time(f"evaluate {run} --episodes {episodes}", f"evaluate, {episodes} episodes")
            _time_call(f"evaluate, {episodes} episodes", deeprl.evaluate, run, episodes=episodes)
        for out in top / "a.gif", top / "a.mp4":
            for steps in 50, 500:
                name = f"play, {steps} steps to {out.suffix}"
                _time(f"play {run} --q-values --max-steps {steps} --out {out}", name)
                _time_call(name, deeprl.play, run, out=out, q_values=True, max_steps=steps)
        _time(f"export {run} --out {top / 'a.onnx'}", "export")
        _time_call("export", deeprl.export, run, top / "a.onnx")


def rates() -> None:
    """Steps a second, warm-up included. The shell's share is in `commands`."""
    variants = FAMILY.removeprefix("algo=").split(",")
    tabular = "q_learning", "sarsa", "expected_sarsa", "double_q_learning", "monte_carlo"
    cases = {f"algo={name} env=cartpole": 10_000 for name in variants}
    cases |= {f"algo={x} env=cartpole": 2_000 for x in ("dqn_nature", "linear_q", "linear_sarsa")}
    cases |= {f"algo={name} env=taxi": 10_000 for name in (*tabular, "model_based_mc", "dqn")}
    cases |= {f"env={name}": 5_000 for name in ("lunarlander", "gym env.id=Hopper-v5")}
    cases |= {"env=cartpole env.frame_stack=4": 10_000, "env=minatar": 1_000}
    # pqn's first rollout is longer than this.
    cases |= {f"algo={name} env=pong": 800 for name in variants if name != "pqn"}
    for overrides, steps in cases.items():
        found = []
        for budget in steps, 10 * steps:
            with from_python(f"{overrides} steps={budget} {_QUICK}") as run:
                found.append(f"{budget / run.summary['train_seconds']:,.0f} at {budget:,}")
        print(f"{overrides}: steps/s {', '.join(found)}", flush=True)


def _shell(command: str) -> float:
    return python("-m", "deeprl", *command.split())[1]


def _time(command: str, name: str = "") -> None:
    print(f"{name or command}, from the shell: {_shell(command):.2f} s", flush=True)


def _time_call(name: str, function, *arguments, **options) -> None:
    function(*arguments, **options)  # imports are the shell's cost
    start = time.perf_counter()
    function(*arguments, **options)
    print(f"{name}, from Python: {time.perf_counter() - start:.2f} s", flush=True)
