"""Drawing with and without a display."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def has_display() -> bool:
    known = {"DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"}
    return sys.platform != "linux" or bool(known & os.environ.keys())


@contextmanager
def offscreen() -> Iterator[None]:
    """Keeps pygame from looking for screens and speakers, unless the user chose some."""
    wanted = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    if not has_display():
        wanted["MUJOCO_GL"] = "egl"  # its default, GLFW, would abort the whole process
    added = {name: value for name, value in wanted.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
