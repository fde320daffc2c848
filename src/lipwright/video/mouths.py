"""Lipwright's own set of mouths. The upper teeth stay put, as a skull's do, and the jaw drops from them."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from lipwright.model.arrays import Floats
from lipwright.video.canvas import INK, Canvas, arch, loop, oval

SIZE = (320, 256)
ORIGIN = (160, 92)  # where the lips meet at rest
_LINE = 5.0
_UPPER_LIP, _LOWER_LIP, _SHINE, _CREASE = "#d9475a", "#ee6470", "#fbb0ae", "#b8604f"
_THROAT, _TONGUE, _UNDER_TONGUE, _TEETH, _TEETH_SHADE = "#571a30", "#f4808f", "#d65a75", "#fffaf2", "#e3d5d3"


class _Mouth(NamedTuple):
    """Pixels from the origin, with y downwards."""

    width: float  # from the middle to a corner of the opening
    corners: float
    top: float  # of the opening
    bottom: float
    point: float  # how sharp the corners are; see `arch`
    lips: tuple[float, float, float]  # thickness: upper, lower, at the sides
    upper_teeth: float | None = None  # the height of their biting edge
    lower_teeth: float | None = None
    tongue: float | None = None  # the height of its back


_MOUTHS = {
    "X": _Mouth(88, -8, 8, 8, 1.9, (29, 31, 2)),
    "A": _Mouth(96, 0, 2, 2, 1.7, (17, 19, 2)),
    "B": _Mouth(96, -4, -10, 30, 1.2, (21, 25, 7), 11, 12),
    "C": _Mouth(89, 0, -14, 58, 1.1, (21, 25, 8), 6, 50, 32),
    "D": _Mouth(80, 8, -20, 100, 0.95, (20, 24, 9), 4, None, 62),
    "E": _Mouth(50, 24, -14, 70, 1.05, (24, 27, 15), 2, None, 46),
    "F": _Mouth(32, 14, -6, 36, 1.15, (27, 30, 24), None, None, 24),
    "G": _Mouth(84, 4, -16, 12, 1.3, (22, 27, 6)),
    "H": _Mouth(84, 2, -16, 74, 1.05, (21, 25, 8), 5, 68),
    "W": _Mouth(17, 8, -2, 18, 1.2, (28, 31, 29)),
}


def draw_mouth(shape: str, scale: float = 1.0, smile: float = 0.0) -> Image.Image:
    """`smile` is the pixels by which the corners of a wide mouth rise."""
    mouth, canvas = _MOUTHS[shape], Canvas(SIZE, ORIGIN, scale, smile)
    top = arch(mouth.width, mouth.corners, mouth.top, point=mouth.point)
    bottom = arch(mouth.width, mouth.corners, mouth.bottom, point=mouth.point)
    _draw_lips(canvas, mouth, top)
    if mouth.top == mouth.bottom:
        canvas.stroke(top, _LINE * (1.6 if shape == "A" else 1.2), taper=0.3)
    else:
        with canvas.inside(loop(top, bottom)):
            _draw_inside(canvas, mouth, lifted=shape == "H")
        canvas.stroke(loop(top, bottom), _LINE * 0.8)
    if shape == "G":
        _draw_bite(canvas, mouth, top)
    _draw_creases(canvas, mouth)
    return canvas.picture()


def _draw_lips(canvas: Canvas, mouth: _Mouth, parting: Floats) -> None:
    upper, lower, side = mouth.lips
    width = mouth.width + side
    point = min(max(mouth.point, 1.2), 1.6)
    above = arch(width, mouth.corners, mouth.top - upper, point=point)
    above[:, 1] += 0.24 * upper * np.exp(-((above[:, 0] / 13) ** 2))  # the Cupid's bow
    below = arch(width, mouth.corners, mouth.bottom + lower, point=min(mouth.point, point))
    canvas.fill(loop(above, below), _LOWER_LIP)
    canvas.fill(loop(above, parting), _UPPER_LIP)
    for sign in (-1, 1):
        canvas.stroke(np.array([[sign * mouth.width, mouth.corners], [sign * width, mouth.corners]]), _LINE / 2)
    shine = arch(mouth.width + side / 2, mouth.corners, mouth.bottom + lower / 2, point=mouth.point)
    canvas.stroke(shine[26:31] if mouth.width > 50 else shine[26:35], lower / 4, _SHINE, taper=0.4)
    canvas.stroke(loop(above, below), _LINE)


def _draw_inside(canvas: Canvas, mouth: _Mouth, *, lifted: bool) -> None:
    canvas.fill(oval(0, 40, 150, 150), _THROAT)
    if mouth.tongue is not None:
        reach = 0.42 * mouth.width
        for side in (-1, 1):
            canvas.fill(oval(side * 0.6 * reach, mouth.tongue + reach, 1.1 * reach, reach), _TONGUE)
        canvas.stroke(np.array([[0, mouth.tongue + 0.22 * reach], [0, mouth.tongue + 0.6 * reach]]), 3, _UNDER_TONGUE)
    if lifted:  # the tongue's tip is behind the upper teeth, and its underside shows
        canvas.fill(arch(46, mouth.bottom, 2, point=0.8), _TONGUE)
        canvas.fill(arch(27, mouth.bottom, 26, point=0.9), _UNDER_TONGUE)
    if mouth.lower_teeth is not None:
        edge = arch(0.9 * mouth.width + 12, mouth.lower_teeth - 8, mouth.lower_teeth, point=2)
        canvas.fill(loop(edge, edge + np.array([0, 60])), _TEETH_SHADE)
    if mouth.upper_teeth is not None:
        edge = arch(mouth.width + 4, mouth.upper_teeth - 14, mouth.upper_teeth, point=0.8)
        canvas.fill(loop(edge - np.array([0, 60]), edge), _TEETH)
        canvas.stroke(edge, 3, INK)


def _draw_bite(canvas: Canvas, mouth: _Mouth, top: Floats) -> None:
    """The front teeth, lying over the lower lip."""
    front = top[np.abs(top[:, 0]) < 0.6 * mouth.width]
    teeth = loop(front, arch(front[-1, 0], front[-1, 1], mouth.bottom + 7, point=0.4))
    canvas.fill(teeth, _TEETH)
    for x in (-25, 0, 25):
        canvas.stroke(np.array([[x, mouth.bottom - 10], [x, mouth.bottom + 4]]), 2.5, _TEETH_SHADE)
    canvas.stroke(teeth, _LINE * 0.8)


def _draw_creases(canvas: Canvas, mouth: _Mouth) -> None:
    """A tuck of the cheek at each corner of a spread mouth, and the shadow under the lower lip."""
    chin = mouth.bottom + mouth.lips[1] + 15
    canvas.stroke(arch(10 + 0.12 * mouth.width, chin - 3, chin, point=2), _LINE * 0.9, _CREASE, taper=0.6)
    if mouth.width > 85:
        x = mouth.width + 1.6 * mouth.lips[2]
        tuck = arch(13, x, x + 6, point=2, x=mouth.corners)[:, ::-1]
        tuck[:, 0] += 0.35 * (tuck[:, 1] - mouth.corners)
        for side in (-1, 1):
            canvas.stroke(tuck * (side, 1), _LINE, taper=0.5)
