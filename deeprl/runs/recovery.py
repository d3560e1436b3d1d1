"""Saving a run that ends early, and saying how to continue it."""

import errno
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from deeprl.config.settings import Settings
from deeprl.errors import UserError
from deeprl.runs.interrupts import Interrupted
from deeprl.runs.trust import foreign_packages

_OUT_OF_SPACE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


@contextmanager
def saved_if_stopped(
    settings: Settings, save: Callable[[], int], can_save: Callable[[], bool]
) -> Iterator[None]:
    """`save` returns the step that it saved. After a failure it is called only if `can_save`."""
    try:
        yield
    except Interrupted as stop:
        message = f"Saved at step {save():,}. {_how_to_continue(settings)}"
        raise Interrupted(stop.signal_number, message) from None
    except BaseException as failure:
        if can_save():
            try:
                failure.add_note(f"Saved at step {save():,}. {_how_to_continue(settings)}")
            except Exception as error:  # it must not hide the first failure
                failure.add_note(f"The last checkpoint stays, as no new one was saved: {error}")
        raise


@contextmanager
def full_disk_explained(settings: Settings) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _OUT_OF_SPACE:
            raise
        raise UserError(
            f"Writing to {settings.run_dir} failed: {error.strerror}. The last checkpoint is "
            f"intact. Free some space. {_how_to_continue(settings)}"
        ) from None


def _how_to_continue(settings: Settings) -> str:
    command = ["deeprl", "train", f"resume={settings.run_dir}"]
    if packages := foreign_packages(settings):
        command.append(f"trust={','.join(packages)}")
    return f"To continue:\n  {shlex.join(command)}"
