"""The `deeprl` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import deeprl
from deeprl.errors import UserError
from deeprl.runs.interrupts import Interrupted

_TRAIN_EXAMPLES = """\
examples:
  deeprl train algo=dqn env=cartpole seed=3 steps=1e5 run_dir=runs/try
  deeprl train algo=dqn env=gym env.id=my_module:MyEnv-v0
  deeprl train algo=dqn env=atari env.id=ALE/Breakout-v5
  deeprl train resume=runs/try steps=2e5
"""


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    # argparse leaves over the overrides that follow an option.
    if rest and (arguments.handler is not _train or any(word[0] == "-" for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    arguments.rest = rest
    try:
        arguments.handler(arguments)
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except Interrupted as stop:
        print(stop, file=sys.stderr)
        return 128 + stop.signal_number
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="deeprl", description=deeprl.__doc__)
    parser.add_argument("--version", action="version", version=deeprl.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    train = commands.add_parser(
        "train",
        help="train an agent, or resume a run",
        epilog=_TRAIN_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    train.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    train.add_argument("--config-dir", metavar="DIR", help="a folder of your own config files")
    train.set_defaults(handler=_train)

    evaluate = commands.add_parser("evaluate", help="score a stored agent")
    evaluate.add_argument("run", metavar="RUN", help="a run folder")
    evaluate.add_argument("--episodes", type=int, help="default: the run's eval.episodes")
    evaluate.add_argument("--epsilon", type=float, help="default: the run's eval.epsilon")
    evaluate.add_argument("--seed", type=int, help="default: the run's, which repeats its score")
    evaluate.add_argument("--best", action="store_true", help="the best agent, not the final one")
    evaluate.add_argument("--device", default="cpu", help="auto, cpu (default), cuda or cuda:N")
    evaluate.add_argument("--trust", default=(), metavar="PKG,...", help="code the run may name")
    evaluate.set_defaults(handler=_evaluate)
    return parser


def _train(arguments: argparse.Namespace) -> None:
    overrides = arguments.overrides + arguments.rest
    keys = {override.partition("=")[0] for override in overrides}
    if "resume" not in keys or "trust" in keys:
        _allow_imports_from_working_directory()
    deeprl.train(*overrides, config_dir=arguments.config_dir)


def _evaluate(arguments: argparse.Namespace) -> None:
    if arguments.trust:
        _allow_imports_from_working_directory()
    options = "episodes", "epsilon", "seed", "best", "device", "trust"
    print(deeprl.evaluate(arguments.run, **{name: getattr(arguments, name) for name in options}))


def _allow_imports_from_working_directory() -> None:
    # Not for an untrusted run: the user may be standing in its folder, among its author's files.
    sys.path.append(str(Path.cwd()))
