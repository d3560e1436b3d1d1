"""The options of every command. They lie apart from the commands so that help needs no torch."""

import argparse
from collections.abc import Callable
from typing import Any

import deeprl
from deeprl.commands.list import EXAMPLES, wrapped
from deeprl.config import catalog


def build_parser() -> argparse.ArgumentParser:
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
        add("--jobs", type=int, help="runs at a time; default: one for each core")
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
