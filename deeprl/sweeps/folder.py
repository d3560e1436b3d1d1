"""A sweep's folder, which remembers the command that it belongs to."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from deeprl.config.settings import is_harmless
from deeprl.errors import UserError
from deeprl.runs import layout
from deeprl.runs.files import (
    config_text,
    locked,
    read_config,
    reading,
    write_atomically,
)
from deeprl.runs.interrupts import Interrupted
from deeprl.sweeps.jobs import Job


def sweep_folder(run_dir: str | None, kind: str) -> Path:
    if run_dir is not None:
        return Path(run_dir).expanduser()
    return Path(layout.RUNS, f"{kind}-{datetime.now():%Y%m%d-%H%M%S-%f}"[:-3])


def has_runs(folder: Path) -> bool:
    return any(folder.glob(f"*/{layout.CONFIG}"))


@contextmanager
def claimed(
    folder: Path, base: Job, varied: list[str], runs: Collection[Path] | None = None
) -> Iterator[None]:
    """Hold the folder for a sweep that adds the `varied` keys to the `base` job, or refuse.

    `runs` are the folders that it will fill, if they are known.
    """
    record = folder / "sweep.yaml"
    fixed = [x for x in base.overrides if not is_harmless(x) and not x.startswith("trust=")]
    command = {"fixed": sorted(fixed), "varied": sorted(varied)}
    with reading(folder):
        if not record.exists() and folder.exists() and any(folder.glob("[!.]*")):
            raise UserError(f"{folder} is not empty, and holds no sweep. Choose another run_dir.")
    with locked(folder):
        # Until a run has started, the command may have been mistyped.
        if record.exists() and has_runs(folder):
            with reading(record):
                stored = read_config(record)
                changed = [x for key in command for x in set(stored[key]) ^ set(command[key])]
            if changed:
                raise UserError(
                    f"The settings changed: {folder} and this command differ in "
                    f"{' and '.join(sorted(changed))}. Choose another run_dir."
                )
            from deeprl.sweeps.stored_runs import refuse_changes  # imports torch

            refuse_changes(base.folder, base.config_dir, runs)
        write_atomically(record, config_text(command).encode())
        try:
            yield
        except Interrupted as stop:
            advice = f"Stopped. To finish, repeat the command with run_dir={folder}"
            raise Interrupted(stop.signal_number, advice) from None
