"""The start-up summary, progress and result, on a terminal or as plain lines."""

import re
import shlex
import sys
from datetime import timedelta
from time import monotonic
from typing import Any

import rich.console
from rich.filesize import decimal
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column, Table
from rich.text import Text

from deeprl.agents import Agent
from deeprl.config.settings import Settings, Variant
from deeprl.envs import Envs
from deeprl.reports.scores import Evaluation
from deeprl.reports.streams import forgiving

_SECONDS_BETWEEN_LINES = 10


class Console:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # Paths and ids are the user's text, so nothing is read as markup.
        self._out = rich.console.Console(
            file=forgiving(sys.stdout),
            quiet=settings.log.quiet,
            markup=False,
            emoji=False,
            highlight=False,
            soft_wrap=True,
        )
        self._live = self._out.is_terminal or self._out.is_jupyter
        self._bar = Progress(
            BarColumn(bar_width=None),
            TextColumn("{task.description}"),
            console=self._out,
            auto_refresh=False,
            disable=not self._live or settings.log.quiet,
        )
        self._printed_at = (0, monotonic())
        self._speed = 0.0
        self._printed: set[str] = set()

    def begin(self, envs: Envs, agent: Agent) -> None:
        settings, task = self._settings, envs.task
        masks = " with masks" if task.masked else ""
        held_out = settings.for_evaluation().env
        kwargs = [f"{key}={value!s:.100}" for key, value in held_out.kwargs.items()]
        rows = {
            "env": f"{settings.env.id} x {task.num_envs}, {settings.suite} observations, "
            f"{task.choices}{masks}",
            "copies": envs.single_copy and f"one at a time, since {envs.single_copy}",
            "held out": settings.eval.env != Variant() and " ".join([held_out.id, *kwargs]),
            **_describe_algo(settings.algo),
            "recipe": settings.recipe,
            "config": ", ".join(x for x in settings.files if not re.match("suite/|algo/.*/", x)),
            "device": f"{settings.device}, {settings.precision}, threads={settings.threads}, "
            f"graphs={str(settings.graphs).lower()}, env.workers={settings.env.workers}",
            "memory": agent.replay_bytes() and f"replay will take {decimal(agent.replay_bytes())}",
            "steps": f"{settings.steps:,}"
            + (f", resuming at {envs.steps:,}" if envs.steps else ""),
            "run": settings.run_dir,
        }
        for name, text in rows.items():
            if text:
                self._out.print(f"{name:<12} {text}")
        self._task = self._bar.add_task("", total=settings.steps, completed=envs.steps)
        if not self._bar.disable and settings.steps:
            self._bar.start()

    def progress(self, step: int, speed: float, recent_return: float | None) -> None:
        if not (total := self._settings.steps) or not speed:
            return
        self._speed = (self._speed + speed) / 2 if self._speed else speed
        left = timedelta(seconds=round(max(total - step, 0) / self._speed))
        score = "-" if recent_return is None else f"{recent_return:.4g}"
        text = f"step {step:,}/{total:,}  {self._speed:,.0f} steps/s  return {score}  {left} left"
        tenth = 10 * step // total
        if self._live:
            self._bar.update(self._task, completed=step, description=text, refresh=True)
        elif (
            tenth > self._printed_at[0]
            or monotonic() > self._printed_at[1] + _SECONDS_BETWEEN_LINES
        ):
            self._printed_at = (tenth, monotonic())
            self._out.print(text)

    def evaluated(self, step: int, evaluation: Evaluation) -> None:
        self._out.print(f"evaluation at step {step:,}: {evaluation}")

    def table(self, rows: list[list[str]]) -> None:
        if rows:
            table = Table(*map(Column, map(Text, rows[0])), box=None)
            for row in rows[1:]:
                table.add_row(*map(Text, row))
            self._out.print(table)

    def note(self, text: str) -> None:
        if text not in self._printed:
            self._printed.add(text)
            self._out.print(text)

    def warn(self, text: str) -> None:
        if text not in self._printed:
            self._printed.add(text)
            print(text, file=forgiving(sys.stderr))

    def end(self, summary: dict[str, Any], final: Evaluation, size_bytes: int) -> None:
        self.close()
        folder = shlex.quote(str(self._settings.run_dir))
        self._out.print(f"final score {final}")
        self._out.print(
            f"trained for {summary['train_seconds']:.1f} s; {folder} takes {decimal(size_bytes)}"
        )
        self._out.print(f"curves: tensorboard --logdir {folder}")

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()


def _describe_algo(algo: dict[str, Any]) -> dict[str, str]:
    """One line for the algorithm's own settings, and one for each of its parts."""
    parts = {key: value for key, value in algo.items() if isinstance(value, dict)}
    own = {key: value for key, value in algo.items() if key not in parts and key != "name"}
    rows = {"algo": f"{algo['name']}: {_as_call(own)}"}
    return rows | {f"  {key}": _as_call(part) for key, part in parts.items()}


def _as_call(node: Any) -> str:
    if not isinstance(node, dict):
        return str(node)
    if "_target_" not in node:
        return f"{{{', '.join(f'{key}: {_as_call(value)}' for key, value in node.items())}}}"
    if node["_target_"] is None:
        return "none"
    settings = [
        f"{key}={_as_call(value)}" for key, value in node.items() if not key.startswith("_")
    ]
    return f"{node['_target_'].rpartition('.')[2]}({', '.join(settings)})"
