"""Training curves against steps or seconds, with a panel for each environment."""

from itertools import groupby
from math import ceil
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from deeprl.reports.comparison.groups import Group, Result
from deeprl.reports.comparison.table import count_runs, estimate
from deeprl.reports.scores import INFO_PREFIX, RETURN

_POINTS = 100
_LEAST_EPISODES = 10
_PANELS_IN_A_ROW = 3
_EARLY_SHARE, _OUTLIER_DISTANCE = 0.25, 4
_COLOURS, _DASHES = 10, ["-", "--", "-."]
X_AXES = {"steps": ("step", "Environment steps"), "seconds": ("seconds", "Seconds of training")}


def draw(groups: list[Group], x: str, y: str = RETURN) -> Figure:
    panels = {env: list(members) for env, members in groupby(groups, lambda group: group.env)}
    columns = min(len(panels), _PANELS_IN_A_ROW)
    rows, legend_lines = ceil(len(panels) / columns), max(map(len, panels.values()))
    figure = Figure((5.5 * columns, (3.8 + 0.2 * legend_lines) * rows), layout="constrained")
    labels = list(dict.fromkeys(group.label for group in groups))
    column, title = X_AXES[x]
    for place, (env, members) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(rows, columns, place)
        lines = [_draw_group(axes, x, column, y, labels.index(x.label)) for x in members]
        names = [f"{group.label} (runs: {count_runs(group)})" for group in members]
        axes.legend(
            lines, names, loc="upper center", bbox_to_anchor=(0.5, -0.17), frameon=False, fontsize=9
        )
        axes.set(title=env, xlabel=title, ylabel=f"Training {y.removeprefix(INFO_PREFIX)}")
        axes.set_xlim(left=0)
        _crop_early_outliers(axes)
        if x == "steps":
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure


def _crop_early_outliers(axes: Any) -> None:
    """Let the first episodes leave the axis if they are so bad that they would flatten the rest."""
    curves = [np.asarray(line.get_ydata(), float) for line in axes.lines]
    later = np.concatenate([[], *(x[round(_EARLY_SHARE * len(x)) :] for x in curves)])
    if not len(later := later[np.isfinite(later)]):
        return
    low, high, whole = later.min(), later.max(), np.concatenate(curves)
    lowest, highest = np.nanmin(whole), np.nanmax(whole)
    # Only the scale of the later values can tell what is far, so that a flat line hides no rise.
    size = max(high - low, abs(low), abs(high))
    too_low, too_high = (0 < _OUTLIER_DISTANCE * size < x for x in (low - lowest, highest - high))
    if too_low or too_high:
        bottom = low - size / 2 if too_low else lowest - size / 10
        axes.set_ylim(bottom, high + size / 2 if too_high else highest + size / 10)


def _draw_group(axes: Any, group: Group, column: str, y: str, number: int) -> Any:
    colour, dashes = f"C{number % _COLOURS}", _DASHES[number // _COLOURS % len(_DASHES)]
    for run in group.runs:
        if not run.finished and len((curve := _episodes(run, column, y))[0]):
            grid = np.linspace(curve[0][0], curve[0][-1], _POINTS)
            axes.plot(grid, smoothed(*curve, grid), ":", color=colour, linewidth=1)
    curves = [curve for run in group.finished if len((curve := _episodes(run, column, y))[0])]
    if not curves:
        return axes.plot([], ":", color=colour)[0]
    # In seconds, runs end apart. Those that are done keep their last value.
    grid = np.linspace(max(x[0] for x, _ in curves), max(x[-1] for x, _ in curves), _POINTS)
    iqm, low, high = estimate([smoothed(*curve, grid) for curve in curves])
    axes.fill_between(grid, low, high, color=colour, alpha=0.2, linewidth=0)
    return axes.plot(grid, iqm, dashes, color=colour)[0]


def smoothed(x: np.ndarray, returns: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """At each point, the mean return since the point before, or of the last ten if that is more."""
    stop = np.searchsorted(x, grid, side="right")
    start = np.clip(np.append(0, stop[:-1]), 0, np.maximum(stop - _LEAST_EPISODES, 0))
    sums = np.append(0, returns.cumsum())
    return (sums[stop] - sums[start]) / (stop - start)


def _episodes(run: Result, column: str, y: str) -> tuple[np.ndarray, np.ndarray]:
    """The episodes that have the figure `y`, in order."""
    x = run.episodes()[column]
    values = run.episodes().get(y, np.full(len(x), np.nan))
    order = x.argsort(kind="stable")
    order = order[np.isfinite(values[order])]
    return x[order], values[order]
