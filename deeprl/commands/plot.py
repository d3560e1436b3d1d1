"""`deeprl.plot`."""

import os
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

import matplotlib as mpl
from matplotlib.backend_bases import FigureCanvasBase

from deeprl.errors import UserError
from deeprl.reports.comparison.curves import X_AXES, draw
from deeprl.reports.comparison.groups import Group
from deeprl.reports.comparison.table import score_table
from deeprl.reports.scores import INFO_PREFIX, RETURN
from deeprl.runs.files import write_output
from deeprl.runs.results import find_groups


def plot(
    *runs: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    x: Literal["steps", "seconds"] = "steps",
    y: str = RETURN,
) -> str:
    """Compare runs. Returns a table of their final scores, and draws their learning curves.

    Runs that differ only in their seed form one row of the table and one curve.

    Args:
        runs: Runs, sweeps, or any folders that hold runs.
        out: The .png, .svg or .pdf file for the curves. Without it, nothing is drawn.
        x: What the horizontal axis shows, "steps" or "seconds".
        y: "return", or the key of a number in the episodes' last `info`, such as "is_success".
    """
    if x not in X_AXES or not runs:
        raise UserError("Give at least one run, and steps or seconds for x.")
    kind = Path(out or "x.png").suffix[1:].lower()
    if kind not in FigureCanvasBase.get_supported_filetypes():
        raise UserError(f"{out} must end in .png, .svg or .pdf.")
    groups = find_groups(runs)
    y = _full_name(y, groups)
    if out is not None:
        # Labels are the user's text, in which a dollar sign is no formula.
        with mpl.rc_context({"text.parse_math": False}):
            file = BytesIO()
            draw(groups, x, y).savefig(file, format=kind, dpi=130)
        write_output(Path(out), file.getvalue())
    return score_table(groups, y)


def main(*runs: str, **options: Any) -> None:
    print(plot(*runs, **options))


def _full_name(y: str, groups: list[Group]) -> str:
    if y == RETURN:
        return y
    runs = [run for group in groups for run in group.runs]
    names = {name for run in runs for name in [*(run.summary or ()), *run.episodes()]}
    keys = sorted(name.removeprefix(INFO_PREFIX) for name in names if name.startswith(INFO_PREFIX))
    for key in y, str(y).removeprefix(INFO_PREFIX):
        if key in keys:
            return INFO_PREFIX + key
    raise UserError(f"These runs have no figure {y}. Choose from: {', '.join([RETURN, *keys])}.")
