"""Files that are either whole or absent, and errors that say when one is not."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
import msgspec
import yaml

from deeprl.errors import UserError
from deeprl.runs import layout
from deeprl.runs.migrations import upgraded

FORMAT_VERSION = 3
_LARGEST_CONFIG_BYTES = 2**20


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


def write_output(path: Path, data: bytes) -> None:
    """A file that the user asked for."""
    with writing(path):
        path.expanduser().parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path.expanduser(), data)


@contextmanager
def writing(path: Path, advice: str = "") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.{advice}") from None


def locked(folder: Path) -> AbstractContextManager[object]:
    """Make the folder if need be, and keep other processes out of it until the block ends."""
    with writing(folder, " Choose another run_dir."):
        folder.mkdir(parents=True, exist_ok=True)
    # The system releases the lock when its process dies, so a kill leaves none behind.
    with writing(folder), suppress(filelock.Timeout):
        return filelock.FileLock(folder / layout.LOCK).acquire(blocking=False)
    raise UserError(f"Another process is training in {folder}. Stop it first.")


def config_text(config: Any) -> str:
    """Settings or a dict as YAML, provided that `read_config` will accept it."""
    try:
        data = {"format_version": FORMAT_VERSION} | msgspec.to_builtins(config)
        _check_size((text := yaml.safe_dump(data, sort_keys=False, allow_unicode=True)).encode())
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"The run's config could not be read back: {error}. "
            "Keep large data in a file, and pass its path."
        ) from None
    return text


def read_config(path: Path) -> dict[str, Any]:
    with reading(path):
        config = _read_yaml(path)
        check_format(version := config.pop("format_version"), path)
        # A sweep's record is read here too, and has not changed.
        return upgraded("config", config, version) if "algo" in config else dict(config)


def config_version(path: Path) -> int:
    with reading(path):
        return int(_read_yaml(path)["format_version"])


def _check_size(text: bytes) -> None:
    """Raises a ValueError for YAML that would take too much time or memory to read."""
    if len(text) > _LARGEST_CONFIG_BYTES:
        raise ValueError("it is over a megabyte")
    depth = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent) or depth > 100:
            raise ValueError("it has YAML aliases, or is nested too deep")


def _read_yaml(path: Path) -> Any:
    """Plain YAML: `${...}` in a stored config stays text."""
    with path.open("rb") as file:
        _check_size(text := file.read(_LARGEST_CONFIG_BYTES + 1))
    return yaml.load(text, yaml.CSafeLoader)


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
