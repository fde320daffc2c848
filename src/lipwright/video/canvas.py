"""Smooth lines and shapes, which Pillow lacks: they are drawn large and shrunk."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image, ImageDraw

from lipwright.model.arrays import Floats

INK = "#3b1f2b"
_OVERSAMPLING = 3
_HALF_TURN = np.linspace(0, np.pi, 49)


def arch(width: float, ends: float, middle: float, *, point: float = 1.0, x: float = 0.0) -> Floats:
    """Points from left to right, `width` to each side of `x`, at height `ends` at both ends and `middle` between.

    `point` is 1 for half an ellipse, 2 for a parabola, and under 1 for something squarer.
    """
    return np.stack([x - width * np.cos(_HALF_TURN), ends + (middle - ends) * np.sin(_HALF_TURN) ** point], axis=1)


def loop(upper: Floats, lower: Floats) -> Floats:
    """The closed outline between two arches."""
    return np.concatenate([upper, lower[::-1]])


def oval(x: float, y: float, width: float, height: float) -> Floats:
    return loop(arch(width, y, y - height, x=x), arch(width, y, y + height, x=x))


class Canvas:
    """Takes points in pixels from `origin`, with y downwards, and draws them `scale` times as large.

    Everything is bent, so that it rises by `bend` at 100 pixels to each side of the origin.
    """

    def __init__(self, size: tuple[int, int], origin: tuple[float, float], scale: float, bend: float = 0.0) -> None:
        self._origin, self._scale, self._bend = origin, scale * _OVERSAMPLING, bend
        self._image = Image.new(
            "RGBA", (round(size[0] * scale) * _OVERSAMPLING, round(size[1] * scale) * _OVERSAMPLING)
        )

    def fill(self, outline: Floats, colour: str) -> None:
        ImageDraw.Draw(self._image).polygon(self._pixels(outline), colour)

    def stroke(self, line: Floats, width: float, colour: str = INK, *, taper: float = 0.0) -> None:
        """A line as a round brush makes it, thinner by the share `taper` at its ends."""
        draw, pixels = ImageDraw.Draw(self._image), self._pixels(line)
        widths = self._scale * width * (1 - taper * np.linspace(-1, 1, len(line)) ** 2)
        for before, here, across in zip([pixels[0], *pixels], pixels, widths.tolist(), strict=False):
            draw.line([before, here], colour, round(across))
            draw.circle(here, max(across / 2 - 0.5, 0.5), colour)

    @contextmanager
    def inside(self, outline: Floats) -> Iterator[None]:
        """What is drawn in the block shows only within the outline."""
        outside, mask = self._image.copy(), Image.new("1", self._image.size)
        ImageDraw.Draw(mask).polygon(self._pixels(outline), 1)
        yield
        outside.paste(self._image, mask=mask)
        self._image = outside

    def picture(self) -> Image.Image:
        return self._image.reduce(_OVERSAMPLING)

    def _pixels(self, points: Floats) -> list[tuple[float, float]]:
        bent = points - (points[:, :1] / 100) ** 2 * (0, self._bend)
        return [(x, y) for x, y in ((bent + self._origin) * self._scale).tolist()]
