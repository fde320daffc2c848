"""Lipwright's own 2D character, which wears its own set of mouths."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from lipwright.model.head import OnDemand
from lipwright.model.timeline import NEUTRAL
from lipwright.motion.cues import stand_ins
from lipwright.video import mouths
from lipwright.video.canvas import INK, Canvas, arch, loop, oval
from lipwright.video.cutout import Costume, Cutout, Layer
from lipwright.video.options import Size

SIZE = (640, 600)
_ORIGIN = (320, 316)
_MOUTH_SCALE, _MOUTH_CORNER = 0.72, (205, 366)
_EYES_SIZE, _EYES_CORNER = (280, 156), (180, 212)
_MAX_SCALE = 3  # past which the drawing is enlarged, and not drawn larger
_LINE = 6.0
_SKIN, _SHADE, _BLUSH, _HAIR, _HAIR_SHINE, _WHITE = "#ffd0a8", "#e89f7c", "#ffb098", "#2f6f7e", "#5aa3ab", "#fffaf2"


class _Mood(NamedTuple):
    smile: float = 0  # pixels by which the corners of the mouth rise
    brows: float = 0  # pixels by which the brows rise
    slant: float = 0.1  # of a brow, down towards the ear
    eyes: float = 1  # their height


_MOODS = {
    NEUTRAL: _Mood(),
    "smile": _Mood(22, 4, 0.15, 0.85),
    "frown": _Mood(-22, -6, -0.15),
    "scowl": _Mood(-16, -14, -0.45, 0.75),
    "surprise": _Mood(-6, 16, 0.15, 1.15),
    "sadness": _Mood(-26, 2, 0.5, 0.9),
    "fear": _Mood(-20, 12, 0.45, 1.15),
    "disgust": _Mood(-24, -12, -0.25, 0.6),
    "relaxed": _Mood(12, 0, 0.15, 0.75),
    "contempt": _Mood(6, -6, -0.25, 0.6),
    "doubt": _Mood(-10, 6, 0.35, 0.9),
    "tired": _Mood(-8, -2, 0.3, 0.45),
    "pain": _Mood(-28, -8, 0.55, 0.35),
    "laugh": _Mood(30, 8, 0.2, 0.45),
}


def whole_face(drawings: Mapping[str, str], within: Size | None = None) -> Cutout:
    scale = min(within[0] / SIZE[0], within[1] / SIZE[1], _MAX_SCALE) if within else 1.0

    def scaled(point: tuple[int, int]) -> tuple[int, int]:
        return round(point[0] * scale), round(point[1] * scale)

    @cache
    def costume(expression: str) -> Costume:
        mood = _MOODS[expression]
        eyes = (Layer(_draw_eyes(mood, scale, blinking=shut), scaled(_EYES_CORNER)) for shut in (False, True))
        worn = _mouths(drawings, mood, scale * _MOUTH_SCALE, scaled(_MOUTH_CORNER))
        return Costume(worn, Layer(_draw_face(scale)), *eyes)

    return Cutout(scaled(SIZE), costume, _MOODS.keys())


def bare_mouth(drawings: Mapping[str, str]) -> Cutout:
    return Cutout(mouths.SIZE, cache(lambda name: Costume(_mouths(drawings, _MOODS[name], 1, (0, 0)))), _MOODS.keys())


def mouth_on(drawings: Mapping[str, str], body: Image.Image, centre: tuple[int, int]) -> Cutout:
    """The mouth on another picture, of which it takes as much as it does of the cartoon."""
    scale = _MOUTH_SCALE * min(body.size) / min(SIZE)
    corner = (round(centre[0] - scale * mouths.ORIGIN[0]), round(centre[1] - scale * mouths.ORIGIN[1]))
    costume = cache(lambda name: Costume(_mouths(drawings, _MOODS[name], scale, corner), Layer(body)))
    return Cutout(body.size, costume, _MOODS.keys())


def _mouths(drawings: Mapping[str, str], mood: _Mood, scale: float, corner: tuple[int, int]) -> Mapping[str, Layer]:
    shapes = {drawings[shape]: shape for shape in stand_ins(drawings).values()}
    return OnDemand(shapes, lambda drawing: Layer(mouths.draw_mouth(shapes[drawing], scale, mood.smile), corner))


@lru_cache(maxsize=2)
def _draw_face(scale: float) -> Image.Image:
    canvas = Canvas(SIZE, _ORIGIN, scale)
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


def _draw_eyes(mood: _Mood, scale: float, *, blinking: bool) -> Image.Image:
    canvas = Canvas(_EYES_SIZE, (_ORIGIN[0] - _EYES_CORNER[0], _ORIGIN[1] - _EYES_CORNER[1]), scale)
    for side in (-1, 1):
        x, y = side * 92, 8
        brow = arch(27, y - 56, y - 66, point=2, x=x)
        brow[:, 1] += mood.slant * side * (brow[:, 0] - x) + 5 * blinking - mood.brows
        canvas.stroke(brow, 8, taper=0.5)
        if blinking:
            canvas.stroke(arch(29, y + 4, y + 18, point=1.6, x=x), 8, taper=0.4)
        else:
            canvas.fill(oval(x, y, 25, 32 * mood.eyes), INK)
            canvas.fill(oval(x + 7, y - 11 * mood.eyes, 8, 9 * mood.eyes), _WHITE)
            canvas.fill(oval(x - 8, y + 13 * mood.eyes, 3.5, 3.5), _WHITE)
    return canvas.picture()
