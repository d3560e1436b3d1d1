"""Files that are either whole or absent, and errors that say when one is not."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from deeprl.errors import UserError

FORMAT_VERSION = 1


def write_atomically(path: Path, data: bytes) -> None:
    """After a kill or a full disk, `path` holds either what it held before or all of `data`."""
    draft = path.with_name(path.name + ".partial")
    try:
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever goes wrong while decoding `path` into an error that names the file."""
    try:
        yield
    except UserError:
        raise
    except FileNotFoundError:
        raise UserError(f"{path} is missing. Restore it from a copy of the run.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    except Exception as error:
        reason = " ".join(str(error).split())[:200]
        raise UserError(f"{path} is damaged ({reason}). Restore it from a copy.") from None


def check_format(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {version}, and this deeprl reads up to "
            f"{FORMAT_VERSION}. Upgrade deeprl."
        )
