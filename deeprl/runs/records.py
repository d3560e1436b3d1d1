"""Reading the curves that a run has recorded. It needs neither torch nor the environment."""

import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deeprl.runs.files import reading

COLUMNS = "step", "seconds", "return", "length"


class Curve(NamedTuple):
    step: np.ndarray
    value: np.ndarray


def read_episodes(path: Path, finished: bool = True) -> dict[str, np.ndarray]:
    """The columns of an episodes.csv. If its run is not `finished`, the last row may be cut off."""
    with reading(path), warnings.catch_warnings(action="ignore"):  # that there are no rows
        text = path.read_text("utf-8-sig")
        header, *rows = (text if finished else text[: text.rfind("\n") + 1]).splitlines() or [""]
        names = [x.strip(' "').lower() for x in header.split(",")] if header else list(COLUMNS)
        if not set(names) >= set(COLUMNS):
            raise ValueError(f"its first line must name {', '.join(COLUMNS)}, parted by commas")
        places = [names.index(name) for name in COLUMNS]
        rows = [row for row in rows if row.strip(", ")]
        table = np.loadtxt(rows, delimiter=",", quotechar='"', usecols=places, ndmin=2)
        return dict(zip(COLUMNS, table.reshape(-1, len(COLUMNS)).T, strict=True))


def read_history(folder: Path) -> dict[str, Curve]:
    """Every scalar in TensorBoard, by name."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    log = EventAccumulator(str(folder), {"scalars": 0}, purge_orphaned_data=False).Reload()
    points = {tag: log.Scalars(tag) for tag in log.Tags()["scalars"]}
    return {
        tag: Curve(np.array([x.step for x in events]), np.array([x.value for x in events]))
        for tag, events in points.items()
    }
