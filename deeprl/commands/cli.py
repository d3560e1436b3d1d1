"""The `deeprl` command. It imports only the chosen command's module, and calls its `main`."""

import argparse
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any

import deeprl
from deeprl.commands.list import EXAMPLES, wrapped
from deeprl.config import catalog
from deeprl.errors import UserError
from deeprl.processes.tuning import tuned_process
from deeprl.reports.streams import forgiving
from deeprl.runs.interrupts import Interrupted


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    with redirect_stdout(forgiving(sys.stdout)), redirect_stderr(forgiving(sys.stderr)):
        try:
            _run(argv)
        except UserError as error:
            print(f"error: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
            return 1
        except Interrupted as stop:
            print(stop, file=sys.stderr)
            return 128 + stop.signal_number
        except KeyboardInterrupt:
            return 130
        finally:
            print(end="", flush=True)  # now, while a closed pipe is still forgiven
    return 0


def _run(argv: Sequence[str] | None) -> None:
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    options = vars(arguments)
    # argparse leaves over the words that follow an option.
    if rest and ("words" not in options or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    name, words = options.pop("command"), options.pop("words", []) + rest
    if options.pop("multirun", False):
        name = "sweep"
    with tuned_process():
        command = import_module(f"deeprl.commands.{name}")
    if _may_import_local_code(name, words, options):
        sys.path.append(str(Path.cwd()))
    command.main(*words, **options)


def _may_import_local_code(name: str, words: list[str], options: dict[str, Any]) -> bool:
    """Never for an untrusted run, since the user may be in its folder, among its author's files."""
    names_a_module = any("env.id=" in word and ":" in word for word in words)
    if name in ("train", "sweep", "search"):
        keys = {word.partition("=")[0] for word in words}
        return "resume" not in keys or "trust" in keys or names_a_module
    return "trust" in options and bool(options["trust"] or names_a_module)


def _parser() -> argparse.ArgumentParser:
    """The options lie apart from their commands, so that help needs no torch."""
    offers = [f"{group}=  {', '.join(catalog.options(group))}" for group in ("algo", "env")]
    overview: dict[str, Any] = {
        "epilog": "\n\n".join([*map(wrapped, offers), EXAMPLES]),
        "formatter_class": argparse.RawDescriptionHelpFormatter,
    }
    parser = argparse.ArgumentParser(prog="deeprl", description=deeprl.__doc__, **overview)
    parser.add_argument("--version", action="version", version=deeprl.__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, **options: Any) -> Callable[..., Any]:
        return commands.add_parser(name, help=summary, **options).add_argument

    train = command("train", "train an agent, sweep over settings, or resume a run", **overview)
    evaluate = command("evaluate", "score a stored agent")
    play = command("play", "watch a stored agent, or make a video of it")
    plot = command("plot", "compare runs: curves, and a table of final scores")
    search = command("search", "search hyperparameters with Optuna")
    export = command("export", "write a stored agent as an ONNX model")
    listing = command("list", "show the algorithms, environments and parts")
    for add in train, search:
        add("words", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
        add("--jobs", type=int, help="runs at a time; default: one a core, or two a GPU")
    for add in train, search, listing:
        add("--config-dir", metavar="DIR", help="a folder of your own config files")
    for add in evaluate, play, export:
        add("run", metavar="RUN", help="a run folder")
        add("--best", action="store_true", help="the best agent, not the final one")
        trust: Any = {"action": "extend", "type": lambda text: text.split(","), "default": []}
        add("--trust", **trust, metavar="PKG,...", help="packages that the run may import")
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
