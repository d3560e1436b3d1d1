"""The `deeprl` command. It imports only what the chosen command needs."""

import argparse
import sys
import textwrap
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import deeprl
from deeprl.config import catalog
from deeprl.errors import UserError
from deeprl.processes.imports import lasting_imports
from deeprl.reports.streams import forgiving
from deeprl.runs.interrupts import Interrupted

_EXAMPLES = """\
examples:
  deeprl train algo=dqn env=cartpole seed=3 steps=1e5 run_dir=runs/try
  deeprl train algo=rainbow env=gym env.id=my_module:MyEnv-v0
  deeprl train algo=dqn env=atari env.id=ALE/Breakout-v5
  deeprl train resume=runs/try steps=2e5
  deeprl evaluate runs/try env.kwargs.max_episode_steps=1000
  deeprl train -m algo=dqn,rainbow env=acrobot 'seed=range(10)' run_dir=runs/both
  deeprl search env=cartpole 'algo.lr=tag(log,interval(1e-4,1e-2))' --trials 20
  deeprl plot runs/both --out both.png
  deeprl play runs/try --out agent.gif --q-values
  deeprl export runs/try --out agent.onnx
"""


def main(argv: Sequence[str] | None = None) -> int:
    with redirect_stdout(forgiving(sys.stdout)), redirect_stderr(forgiving(sys.stderr)):
        try:
            return _run(argv)
        finally:
            print(end="", flush=True)  # now, while a closed pipe is still forgiven


def _run(argv: Sequence[str] | None) -> int:
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    options = vars(arguments)
    # argparse leaves over the words that follow an option.
    if rest and ("words" not in options or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    words = options.pop("words", []) + rest
    try:
        options.pop("handler")(*words, **options)
    except UserError as error:
        print(f"error: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        return 1
    except Interrupted as stop:
        print(stop, file=sys.stderr)
        return 128 + stop.signal_number
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    offers = [f"{group}=  {', '.join(catalog.described(group))}" for group in ("algo", "env")]
    overview: dict[str, Any] = {
        "epilog": "\n\n".join([*map(_wrapped, offers), _EXAMPLES]),
        "formatter_class": argparse.RawDescriptionHelpFormatter,
    }
    parser = argparse.ArgumentParser(prog="deeprl", description=deeprl.__doc__, **overview)
    parser.add_argument("--version", action="version", version=deeprl.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(handler: Callable[..., None], **options: Any) -> Callable[..., Any]:
        sub = commands.add_parser(handler.__name__[1:], help=handler.__doc__, **options)
        sub.set_defaults(handler=handler)
        return sub.add_argument

    train, evaluate, play = command(_train, **overview), command(_evaluate), command(_play)
    plot, search = command(_plot), command(_search)
    export, listing = command(_export), command(_list)
    for add in train, search:
        add("words", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
        add("--jobs", type=int, help="runs at a time; default: one for each core")
    for add in train, search, listing:
        add("--config-dir", metavar="DIR", help="a folder of your own config files")
    for add in evaluate, play, export:
        add("run", metavar="RUN", help="a run folder")
        add("--best", action="store_true", help="the best agent, not the final one")
        add("--trust", default=(), metavar="PKG,...", help="code that the run may name")
    for add in evaluate, play:
        add("words", nargs="*", metavar="KEY=VALUE", help="env.id=ID and env.kwargs.KEY=VALUE")

    train("-m", "--multirun", action="store_true", help="sweep over each key=a,b or key=range(n)")
    search("--trials", type=int, default=30, help="in all, earlier ones included (default: 30)")
    evaluate("--episodes", type=int, help="default: the run's eval.episodes")
    evaluate("--epsilon", type=float, help="default: the run's eval.epsilon")
    evaluate("--seed", type=int, help="default: the run's, which repeats its score")
    evaluate("--device", default="cpu", help="auto, cpu (default), cuda or cuda:N")
    play("--out", metavar="FILE", help="a .gif or .mp4 to write, in place of a window")
    play("--q-values", action="store_true", help="draw the Q-values beside the frame")
    play("--episodes", type=int, default=1, help="default: 1")
    play("--max-steps", type=int, help="default: 2,000 for a GIF, 30,000 for an MP4")
    play("--seed", type=int, help="default: the run's")
    plot("words", nargs="+", metavar="RUN_OR_SWEEP", help="runs, or folders of runs")
    plot("--out", metavar="FILE", help="a .png, .svg or .pdf for the curves")
    plot("--x", choices=["steps", "seconds"], default="steps", help="default: steps")
    plot("--y", default="return", metavar="NAME", help="return (default), or a figure from info")
    export("--out", metavar="FILE.onnx", required=True)
    return parser


def _train(*overrides: str, multirun: bool, jobs: int | None, config_dir: str | None) -> None:
    """train an agent, sweep over settings, or resume a run"""
    keys = {override.partition("=")[0] for override in overrides}
    _allow_imports_from_working_directory(
        "resume" not in keys or "trust" in keys or _name_a_module(overrides)
    )
    if multirun:
        sweep = _function("sweep")(*overrides, config_dir=config_dir, jobs=jobs)
        if sweep.failures:
            raise UserError(f"{len(sweep.failures)} of {len(sweep.runs)} runs failed.")
    elif jobs is not None:
        raise UserError("--jobs is for a sweep. Add -m.")
    else:
        _function("train")(*overrides, config_dir=config_dir)


def _search(*overrides: str, **options: Any) -> None:
    """search hyperparameters with Optuna"""
    _allow_imports_from_working_directory(True)
    _function("search")(*overrides, **options)


def _evaluate(*overrides: str, run: str, **options: Any) -> None:
    """score a stored agent"""
    _allow_imports_from_working_directory(options["trust"] or _name_a_module(overrides))
    print(_function("evaluate")(run, *overrides, **options))


def _play(*overrides: str, run: str, **options: Any) -> None:
    """watch a stored agent, or film it"""
    _allow_imports_from_working_directory(options["trust"] or _name_a_module(overrides))
    played = _function("play")(run, *overrides, **options)
    for score, length in zip(played.returns, played.lengths, strict=True):
        print(f"return {score:.5g} in {length:,} steps")
    if options["out"]:
        cut = len(played.returns) < options["episodes"]
        print(f"wrote {options['out']}{', which ends in mid-episode at --max-steps' * cut}")


def _plot(*runs: str, **options: Any) -> None:
    """compare runs: curves, and a table of final scores"""
    print(_function("plot")(*runs, **options))


def _export(**options: Any) -> None:
    """write a stored agent as an ONNX model"""
    _allow_imports_from_working_directory(options["trust"])
    with lasting_imports():  # the exporter imports as it goes
        inputs = deeprl.export(**options)
    for name, form in inputs.items():
        print(f"input {name}: {form}")
    print(f"wrote {options['out']}, with the outputs action and q_values")


def _list(config_dir: str | None) -> None:
    """show the algorithms, environments and parts"""
    for group in "algo", "env":
        for name, description in catalog.described(group, config_dir).items():
            print(f"{f'{group}={name}':<25}{description}".rstrip())
        print()
    for group in catalog.parts(config_dir):
        print(_wrapped(f"{f'{group}=':<25}{', '.join(catalog.described(group, config_dir))}", 25))
    print(f"\n{_EXAMPLES}", end="")


def _function(name: str) -> Any:
    with lasting_imports():
        return getattr(deeprl, name)


def _wrapped(text: str, indent: int = 2) -> str:
    return textwrap.fill(text, 100, subsequent_indent=" " * indent)


def _name_a_module(overrides: Sequence[str]) -> bool:
    return any("env.id=" in override and ":" in override for override in overrides)


def _allow_imports_from_working_directory(trusted: object) -> None:
    # Not for an untrusted run: the user may be standing in its folder, among its author's files.
    if trusted:
        sys.path.append(str(Path.cwd()))
