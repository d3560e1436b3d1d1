"""Final scores, group by group."""

from functools import partial
from statistics import fmean, median
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from deeprl.reports.comparison.groups import Group
from deeprl.reports.scores import INFO_PREFIX, RETURN

_RESAMPLES = 1_000


def score_table(groups: list[Group], figure: str = RETURN) -> str:
    """Statistics of one final `figure`, and then the mean of each of the others."""
    known = {name for group in groups for run in group.finished for name in run.summary or ()}
    others = [RETURN] * (figure != RETURN) + sorted(
        name for name in known - {figure} if name.startswith(INFO_PREFIX)
    )
    centre = "IQM" if figure == RETURN else f"IQM of {figure}"
    header = ["env", "settings", "runs", centre, "95% interval", "lowest", "highest", "seconds"]
    rows = [header + others, *(_row(group, figure, others) for group in groups)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def count_runs(group: Group) -> str:
    done, left = len(group.finished), len(group.runs) - len(group.finished)
    return " + ".join([str(done)] * bool(done) + [f"{left} unfinished"] * bool(left))


def _row(group: Group, figure: str, others: list[str]) -> list[str]:
    seconds = f"{median(group.figures('train_seconds')):.1f}" if group.finished else "-"
    means = [f"{fmean(values):.4g}" if values else "-" for values in map(group.figures, others)]
    statistics = _statistics(group.figures(figure))
    return [group.env, group.label, count_runs(group), *statistics, seconds, *means]


def _statistics(scores: list[float]) -> list[str]:
    if not scores:
        return ["-"] * 4
    iqm, low, high = estimate(scores)
    interval = f"{low:.4g} to {high:.4g}" if len(scores) > 1 else "-"
    return [f"{iqm:.4g}", interval, f"{min(scores):.4g}", f"{max(scores):.4g}"]


def estimate(samples: ArrayLike) -> tuple[np.ndarray, ...]:
    """The interquartile mean over the first axis, and the ends of its 95% bootstrap interval.

    This follows Agarwal et al. (2021).
    """
    values = np.asarray(samples, float)
    iqm: Any = partial(stats.trim_mean, proportiontocut=0.25)
    interval: Any = [iqm(values)] * 2
    if len(values) > 1:
        interval = stats.bootstrap(
            (values,), iqm, n_resamples=_RESAMPLES, batch=100, method="percentile", rng=0
        ).confidence_interval
    return tuple(map(np.asarray, [iqm(values), *interval]))
