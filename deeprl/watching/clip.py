"""A few seconds of the final agent, small enough to make at the end of every run."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from math import ceil

from PIL import Image

from deeprl.agents import Agent
from deeprl.config.settings import Settings
from deeprl.watching.display import offscreen
from deeprl.watching.drawing import enlarged
from deeprl.watching.filming import CannotDrawError, Film
from deeprl.watching.screens import as_gif

_FRAMES, _RATE, _LARGEST_SIDE = 60, 10, 320


def film_clip(agent: Agent, settings: Settings, seed: int) -> bytes | None:
    """A GIF, or None if the environment cannot draw itself."""

    def frames() -> Iterator[Image.Image]:
        for shot in islice(film.shots(1, every), _FRAMES):
            image = enlarged(shot.picture)
            yield image.reduce(ceil(max(image.size) / _LARGEST_SIDE))

    with suppress(CannotDrawError), offscreen(), closing(Film(agent, settings, seed)) as film:
        every = ceil(film.rate / _RATE)
        return as_gif(frames(), film.rate / every)
    return None
