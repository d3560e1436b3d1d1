"""The frames of a video, with or without the Q-values beside it."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from deeprl.spaces.actions import Choices

_LEAST_SIDE = 320
_PANEL_WIDTH, _MARGIN, _ROW = 250, 10, 20
_BACKGROUND, _TEXT, _FAINT = "#16181d", "#f0f0f0", "#70757f"
_BAR, _CHOSEN = "#4a6fa5", "#f2a33c"


def enlarged(picture: np.ndarray) -> Image.Image:
    """Small screens grow by a whole factor, so that their pixels stay sharp."""
    image = Image.fromarray(picture).convert("RGB")
    factor = -(-_LEAST_SIDE // max(image.size))
    return image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)


class QPanel:
    """A bar for each action, from the lowest allowed value to the highest. The chosen one is lit.

    Where they do not all fit, the chosen and the best are shown.
    """

    def __init__(self, choices: Choices, names: list[str]) -> None:
        self._choices, self._font = choices, ImageFont.load_default(12)
        labels = [f"{value:.3g}" for value in choices.values.astype(float).flat]
        if choices.factored:
            width = choices.shape[1]
            labels = [f"{choices.names[i // width][:7]} = {x}" for i, x in enumerate(labels)]
        self._labels = names if len(names) == len(labels) else labels
        self._rows: list[tuple[str, float, float | None, bool]] = []

    def update(self, q: np.ndarray, mask: np.ndarray | None, action: np.ndarray) -> None:
        allowed = (self._choices.exist if mask is None else mask).ravel()
        chosen = (np.arange(q.shape[-1]) == action[..., None]).ravel()
        q = q.ravel()
        share = (q - q[allowed].min()) / (np.ptp(q[allowed]) or 1)
        self._rows = [
            (self._labels[i], q[i], share[i] if allowed[i] else None, chosen[i])
            for i in np.flatnonzero(self._choices.exist)
        ]

    def beside(self, frame: Image.Image) -> Image.Image:
        image = Image.new(
            "RGB", (frame.width + _PANEL_WIDTH, max(frame.height, 8 * _ROW)), _BACKGROUND
        )
        image.paste(frame)
        pen, left, right = ImageDraw.Draw(image), frame.width + _MARGIN, image.width - _MARGIN
        pen.font = self._font
        pen.text((left, _MARGIN), "Q-values", _TEXT)
        rows, room = self._rows, (image.height - 2 * _MARGIN) // _ROW - 1
        if len(rows) > room:
            rows = sorted(rows, key=lambda row: (not row[3], row[2] is None, -row[1]))[:room]
        for number, (label, value, share, chosen) in enumerate(rows, start=1):
            top, colour = _MARGIN + number * _ROW, _FAINT if share is None else _TEXT
            pen.text((left, top), label[:13], colour)
            pen.text(
                (right, top), "masked" if share is None else f"{value:.4g}", colour, anchor="ra"
            )
            if share is not None:
                bar = left + 96, top + 2, left + 98 + 74 * share, top + _ROW - 6
                pen.rectangle(bar, _CHOSEN if chosen else _BAR)
        return image
