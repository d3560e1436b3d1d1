"""The `deeprl` command. It imports only the chosen command's module, and calls its `main`."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any

from deeprl.commands.parser import build_parser
from deeprl.errors import UserError
from deeprl.processes.tuning import tuned_process
from deeprl.reports.streams import forgiving
from deeprl.runs.interrupts import Interrupted


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    with redirect_stdout(forgiving(sys.stdout)), redirect_stderr(forgiving(sys.stderr)):
        try:
            _run(*_parse(argv))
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


def _parse(argv: Sequence[str] | None) -> tuple[str, list[str], dict[str, Any]]:
    """The command's name, its plain words (such as overrides) and its options."""
    parser = build_parser()
    arguments, rest = parser.parse_known_args(argv)
    options = vars(arguments)
    # argparse leaves over the words that follow an option.
    if rest and ("words" not in options or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    name = options.pop("command")
    if options.pop("multirun", False):
        name = "sweep"
    return name, options.pop("words", []) + rest, options


def _run(name: str, words: list[str], options: dict[str, Any]) -> None:
    with tuned_process():
        command = import_module(f"deeprl.commands.{name}")
    if _may_import_from_working_directory(name, words, options):
        sys.path.append(str(Path.cwd()))
    command.main(*words, **options)


def _may_import_from_working_directory(
    name: str, words: list[str], options: dict[str, Any]
) -> bool:
    """Never for an untrusted run, since the user may be in its folder, among its author's files."""
    names_a_module = any("env.id=" in word and ":" in word for word in words)
    if name in ("train", "sweep", "search"):
        keys = {word.partition("=")[0] for word in words}
        return "resume" not in keys or "trust" in keys or names_a_module
    return "trust" in options and bool(options["trust"] or names_a_module)
