"""The face that wears Lipwright's own mouths in a video."""

import numpy as np
from PIL import Image

from lipwright.video.canvas import INK, Canvas, arch, loop, oval

SIZE = (640, 600)
MOUTH_SIZE, MOUTH_AT = (230, 184), (205, 366)  # of the mouth's picture, and its top left corner
_ORIGIN = (320, 316)
_LINE = 6.0
_SKIN, _SHADE, _BLUSH, _HAIR, _HAIR_SHINE, _WHITE = "#ffd0a8", "#e89f7c", "#ffb098", "#2f6f7e", "#5aa3ab", "#fffaf2"


def draw_face(*, blinking: bool) -> Image.Image:
    canvas = Canvas(SIZE, _ORIGIN)
    head = loop(arch(216, 10, -215, point=0.85), arch(216, 10, 236, point=0.8))
    parts = [(oval(0, -232, 66, 52), _HAIR), (oval(0, -40, 244, 196), _HAIR)]
    parts += [(oval(side * 218, 44, 32, 42), _SKIN) for side in (-1, 1)]
    for outline, colour in [*parts, (head, _SKIN)]:
        canvas.fill(outline, colour)
        canvas.stroke(outline, _LINE)
    _draw_fringe(canvas)
    for side in (-1, 1):
        canvas.stroke(arch(13, side * 228, side * 238, point=1.5, x=44)[:, ::-1], _LINE * 0.8, _SHADE, taper=0.4)
        canvas.fill(oval(side * 146, 80, 36, 22), _BLUSH)
        _draw_eye(canvas, side, blinking=blinking)
    canvas.stroke(arch(16, 50, 61, point=1.3), _LINE, _SHADE, taper=0.4)
    return canvas.picture()


def _draw_fringe(canvas: Canvas) -> None:
    """Two sweeps of hair from a side parting."""
    sweep = np.linspace(0, 1, 30)[:, None]
    parting = np.array([56, -176])
    left, right = (
        (1 - sweep) ** 2 * parting + 2 * sweep * (1 - sweep) * bend + sweep**2 * end
        for bend, end in np.array([[[-50, -92], [-218, -66]], [[120, -96], [218, -66]]])
    )
    edge = np.concatenate([left[::-1], right])
    canvas.fill(loop(arch(226, -66, -224, point=0.9), edge), _HAIR)
    canvas.stroke(edge, _LINE)
    canvas.stroke(arch(196, -60, -206)[10:20], 10, _HAIR_SHINE, taper=0.7)
    canvas.stroke(arch(44, -236, -268)[8:24], 8, _HAIR_SHINE, taper=0.7)


def _draw_eye(canvas: Canvas, side: int, *, blinking: bool) -> None:
    x, y = side * 92, 8
    brow = arch(27, y - 56, y - 66, point=2, x=x)
    brow[:, 1] += 0.1 * side * (brow[:, 0] - x) + 5 * blinking
    canvas.stroke(brow, 8, taper=0.5)
    if blinking:
        canvas.stroke(arch(29, y + 4, y + 18, point=1.6, x=x), 8, taper=0.4)
    else:
        canvas.fill(oval(x, y, 25, 32), INK)
        canvas.fill(oval(x + 7, y - 11, 8, 9), _WHITE)
        canvas.fill(oval(x - 8, y + 13, 3.5, 3.5), _WHITE)
