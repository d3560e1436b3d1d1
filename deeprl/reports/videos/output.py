"""Where frames go: a GIF, an MP4, or a window."""

import os
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from fractions import Fraction
from io import BytesIO
from itertools import chain
from unittest.mock import patch

from PIL import Image

from deeprl.errors import import_extra

GIF_RATE = 50
"""Viewers slow a GIF down if it has more frames a second than this."""


def as_gif(frames: Iterable[Image.Image], rate: float) -> bytes:
    paletted = (frame.quantize(method=Image.Quantize.FASTOCTREE) for frame in frames)
    file, milliseconds = BytesIO(), 10 * round(100 / rate)
    next(paletted).save(
        file, "GIF", save_all=True, append_images=paletted, duration=milliseconds, loop=0
    )
    return file.getvalue()


def as_mp4(frames: Iterable[Image.Image], rate: float) -> bytes:
    av, file = import_extra("av", "video"), BytesIO()
    frames = iter(frames)
    first = next(frames)
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("h264", rate=Fraction(rate).limit_denominator(1000))
        # The format that every player knows, which needs even sides.
        stream.cctx.pix_fmt = "yuv420p"
        stream.cctx.width, stream.cctx.height = (side + side % 2 for side in first.size)
        for frame in chain([first], frames):
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())
    return file.getvalue()


def show(frames: Iterable[Image.Image], rate: float, title: str) -> None:
    """Until the frames end, the window is closed, or Esc is pressed."""
    import pygame

    pygame.display.init()
    window, clock = None, pygame.time.Clock()
    try:
        for frame in frames:
            window = window or pygame.display.set_mode(frame.size)
            pygame.display.set_caption(title)
            window.blit(pygame.image.frombytes(frame.tobytes(), frame.size, "RGB"), (0, 0))
            pygame.display.flip()
            clock.tick(rate)
            for event in pygame.event.get():
                if event.type == pygame.QUIT or getattr(event, "key", None) == pygame.K_ESCAPE:
                    return
    finally:
        pygame.display.quit()


def has_display() -> bool:
    known = {"DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"}
    return sys.platform != "linux" or bool(known & os.environ.keys())


def offscreen() -> AbstractContextManager[object]:
    """Keeps pygame from looking for screens and speakers, unless the user chose some."""
    wanted = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    if not has_display():
        wanted["MUJOCO_GL"] = "egl"  # its default, GLFW, would abort the whole process
    return patch.dict(os.environ, wanted | os.environ)
