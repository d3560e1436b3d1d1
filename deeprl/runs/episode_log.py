"""Writing and reading episodes.csv. It needs neither torch nor the environment."""

import csv
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from io import StringIO
from pathlib import Path

import numpy as np

from deeprl.errors import UserError
from deeprl.reports.scores import INFO_PREFIX
from deeprl.runs.files import reading, write_atomically
from deeprl.types import Episode, State

_MOST_UNWRITTEN_ROWS = 5_000
COLUMNS = "step", "seconds", "return", "length"


class EpisodeLog:
    """A row for each episode, and a column for each key that an episode's last info has had.

    A resumed run keeps the rows up to its checkpoint's step, however the file was saved since.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._columns: list[str] = list(COLUMNS)
        self._count = 0
        self._restored: list[list[str]] = []
        self._unwritten: list[tuple[int, float, Episode]] = []

    def open(self) -> None:
        self._rewrite(self._restored)
        self._restored = []

    def add(self, episodes: Iterable[Episode], step: int, seconds: float) -> None:
        self._unwritten += [(step, seconds, episode) for episode in episodes]
        if len(self._unwritten) >= _MOST_UNWRITTEN_ROWS:
            self.flush()

    def flush(self) -> None:
        entries, self._unwritten = self._unwritten, []
        names = dict.fromkeys(info_column(key) for *_, episode in entries for key in episode.info)
        if new := [name for name in names if name not in self._columns]:
            self._columns, rows = read_cells(self._path)
            self._columns += new
            self._rewrite(row + [""] * len(new) for row in rows)
        lines = [
            f"{step},{seconds:.3f},{episode.score:.12g},{episode.length}"
            f"{self._info_cells(episode.info)}\n"
            for step, seconds, episode in entries
        ]
        with self._path.open("ab") as file:
            file.write("".join(lines).encode())
        self._count += len(lines)

    def state_dict(self) -> State:
        self.flush()
        with self._path.open("ab") as file:
            os.fsync(file.fileno())
        return {"rows": self._count}

    def restore(self, state: State, step: int) -> None:
        """Read the rows that a checkpoint at `step` covers. Nothing is written until `open`."""
        if self._path.is_symlink():
            raise UserError(f"{self._path} is a link, and resuming would replace it.")
        if not self._path.exists():
            return
        columns, rows = read_cells(self._path)
        with reading(self._path):
            rows = [row for row in rows if float(row[0]) <= step]
            rows.sort(key=lambda row: float(row[0]))
        if len(rows) < state["rows"]:
            raise UserError(
                f"{self._path} is damaged (it has lost rows). Restore it from a copy, "
                "or delete it to go on without."
            )
        # A key that first came after the checkpoint gets its column when it comes again.
        kept = [
            place
            for place, name in enumerate(columns)
            if not name.startswith(INFO_PREFIX) or any(row[place] for row in rows)
        ]
        self._columns, *self._restored = ([row[x] for x in kept] for row in [columns, *rows])
        self._count = len(rows)

    def _info_cells(self, info: Mapping[str, float]) -> str:
        if len(self._columns) == len(COLUMNS):
            return ""
        cells = {info_column(key): f"{value:.16g}" for key, value in info.items()}
        return "".join(f",{cells.get(name, '')}" for name in self._columns[len(COLUMNS) :])

    def _rewrite(self, rows: Iterable[Sequence[str]]) -> None:
        text = StringIO()
        csv.writer(text, lineterminator="\n").writerows([self._columns, *rows])
        write_atomically(self._path, text.getvalue().encode())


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
