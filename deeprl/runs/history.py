"""Reading the curves that a run has recorded. It needs neither torch nor the environment."""

import csv
import re
from io import StringIO
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deeprl.reports.scores import INFO_PREFIX
from deeprl.runs.files import reading

COLUMNS = "step", "seconds", "return", "length"


class Curve(NamedTuple):
    step: np.ndarray
    value: np.ndarray


def info_column(key: str) -> str:
    return INFO_PREFIX + key.rstrip()  # spaces around a name are padding to a reader


def read_episodes(path: Path, finished: bool = True) -> dict[str, np.ndarray]:
    """The columns of an episodes.csv. Under `info/KEY`, an episode that lacked the key has NaN.

    If its run is not `finished`, the last row may be cut off.
    """
    names, rows = read_cells(path, whole_lines_only=not finished)
    with reading(path):
        return {
            name: np.array(
                [row[place] or ("" if name in COLUMNS else "nan") for row in rows], float
            )
            for place, name in enumerate(names)
            if name in COLUMNS or name.startswith(INFO_PREFIX)
        }


def read_cells(path: Path, whole_lines_only: bool = False) -> tuple[list[str], list[list[str]]]:
    """The names and rows of an episodes.csv as text, with `COLUMNS` first and decimal points.

    An editor or a spreadsheet may have saved the file again.
    """
    with reading(path):
        text = path.read_text("utf-8-sig")
        if whole_lines_only:
            text = text[: text.rfind("\n") + 1]
        header = text.lstrip().partition("\n")[0].partition(INFO_PREFIX)[0]
        delimiter = max(",;\t", key=header.count)
        lines = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True)
        names, *rows = [row for row in lines if "".join(row).strip()] or [list(COLUMNS)]
        names = [x.lower() if x.lower() in COLUMNS else x for x in map(str.strip, names)]
        if not set(names) >= set(COLUMNS):
            raise ValueError(f"its first line must name {', '.join(COLUMNS)}, parted by commas")
        if rows and not text.endswith("\n") and len(rows[-1]) < len(names):
            rows.pop()  # a kill cut it short
        if any("".join(row[len(names) :]).strip() for row in rows):
            raise ValueError("a row has more cells than the first line has names")
        places = [names.index(name) for name in COLUMNS]
        places += [place for place, name in enumerate(names) if name and name not in COLUMNS]
        rows = [[row[x].strip() if x < len(row) else "" for x in places] for row in rows]
        if delimiter != ",":  # as where the decimal mark is a comma
            rows = [[re.sub(r"^(-?\d+),(?=\d)", r"\1.", cell) for cell in row] for row in rows]
        return [names[place] for place in places], rows


def read_history(folder: Path) -> dict[str, Curve]:
    """Every scalar in TensorBoard, by name."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    log = EventAccumulator(str(folder), {"scalars": 0}, purge_orphaned_data=False).Reload()
    points = {tag: log.Scalars(tag) for tag in log.Tags()["scalars"]}
    return {
        tag: Curve(np.array([x.step for x in events]), np.array([x.value for x in events]))
        for tag, events in points.items()
    }
