"""Final scores, group by group."""

from statistics import median

from deeprl.comparing.groups import Group
from deeprl.comparing.statistics import estimate

_HEADER = ["env", "settings", "runs", "IQM", "95% interval", "lowest", "highest", "seconds"]


def score_table(groups: list[Group]) -> str:
    rows = [_HEADER, *map(_row, groups)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def count_runs(group: Group) -> str:
    done, left = len(group.finished), len(group.runs) - len(group.finished)
    return " + ".join([str(done)] * bool(done) + [f"{left} unfinished"] * bool(left))


def _row(group: Group) -> list[str]:
    names = [group.env, group.label, count_runs(group)]
    if not (scores := group.figures("eval_return_mean")):
        return names + ["-"] * (len(_HEADER) - len(names))
    iqm, low, high = estimate(scores)
    interval = f"{low:.4g} to {high:.4g}" if len(scores) > 1 else "-"
    seconds = f"{median(group.figures('train_seconds')):.1f}"
    return [*names, f"{iqm:.4g}", interval, f"{min(scores):.4g}", f"{max(scores):.4g}", seconds]
