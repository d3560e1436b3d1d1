"""A few seconds of the final agent, small enough to make at the end of every run."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from math import ceil

from PIL import Image

from deeprl.config.settings import Settings
from deeprl.reports.videos.display import offscreen
from deeprl.reports.videos.episodes import ActionFunction, CannotDrawError, RenderedEpisodes
from deeprl.reports.videos.frames import enlarged
from deeprl.reports.videos.output import as_gif

_FRAMES, _RATE, _LARGEST_SIDE = 60, 10, 320


def record_clip(act: ActionFunction, settings: Settings, seed: int) -> bytes | None:
    """A GIF, or None if the environment cannot draw itself."""

    def frames() -> Iterator[Image.Image]:
        for shot in islice(video.shots(1, every), _FRAMES):
            image = enlarged(shot.picture)
            yield image.reduce(ceil(max(image.size) / _LARGEST_SIDE))

    with (
        suppress(CannotDrawError),
        offscreen(),
        closing(RenderedEpisodes(act, settings, seed)) as video,
    ):
        every = ceil(video.rate / _RATE)
        return as_gif(frames(), video.rate / every)
    return None
