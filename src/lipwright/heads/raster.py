"""A small picture of a mesh from the front, drawn with NumPy alone."""

import io
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from lipwright.heads.body import Body
from lipwright.heads.sections import runs
from lipwright.model.arrays import Floats, Ints
from lipwright.model.head import Appearance, Material

BACKGROUND = (0.16, 0.17, 0.2)
_LIGHT = np.array([0.25, 0.45, 0.86])
_PLAIN = Material(0, colour=(0.75, 0.62, 0.55, 1.0))
_GAMMA = 2.2
_LINEAR = (np.arange(256) / 255)[:, None] ** (_GAMMA, _GAMMA, _GAMMA, 1)
_TEXTURE_PIXELS = 1024
_MOST_PIXELS = 1 << 21  # that are tested at once


class Viewpoint(NamedTuple):
    centre: Floats
    axes: Floats  # unit rows: the picture's right, its up, and towards the viewer
    span: float  # the picture's side, in the scene's units
    pixels: int


def draw(body: Body, appearances: Sequence[Appearance], positions: Floats, viewpoint: Viewpoint) -> Image.Image:
    """The body with its vertices at these positions. `appearances` has one for each of its surfaces."""
    size = viewpoint.pixels
    places = (positions - viewpoint.centre) @ viewpoint.axes.T * (size / viewpoint.span)
    screen = places * (1, -1, 1) + (size / 2 - 0.5, size / 2 - 0.5, 0)
    colours, depths = np.tile(np.power(BACKGROUND, _GAMMA), (size * size, 1)), np.full(size * size, -np.inf)
    for surface, appearance, start in zip(body.surfaces, appearances, body.starts, strict=False):
        material, own = appearance.material or _PLAIN, slice(start, start + len(surface.positions))
        light, facing = _light(places[own], surface.triangles)
        shown = surface.triangles[(facing > 0) | (material.double_sided & (facing < 0))]
        least = 0.5 if material.blended else material.cutoff  # opacity that is drawn
        for pixels, vertices, shares, depth in _fragments(screen[own], shown, size):
            kept = np.flatnonzero(depth > depths[pixels])
            if least:
                kept = kept[_paint(appearance, material, vertices[kept], shares[kept])[:, 3] >= least]
            np.maximum.at(depths, pixels[kept], depth[kept])
            kept = kept[depth[kept] == depths[pixels[kept]]]
            # What lies deep behind the lips gets little light, which is how an open mouth shows.
            lit = np.einsum("pk,pk->p", light[vertices[kept]], shares[kept])
            lit *= np.interp(depth[kept] / size, (-0.4, -0.1), (0.25, 1))
            colours[pixels[kept]] = _paint(appearance, material, vertices[kept], shares[kept])[:, :3] * lit[:, None]
    return Image.fromarray((255 * colours.clip(0, 1) ** (1 / _GAMMA)).astype(np.uint8).reshape(size, size, 3))


def _light(places: Floats, triangles: Ints) -> tuple[Floats, Floats]:
    """The brightness of each vertex, and how far each triangle faces the viewer."""
    first, second, third = places[triangles.T]
    facing = np.cross(second - first, third - first)
    normals = np.stack([np.bincount(triangles.ravel(), part.repeat(3), len(places)) for part in facing.T])
    return 0.3 + 0.7 * np.abs(_LIGHT @ normals) / (np.linalg.norm(normals, axis=0) + 1e-30), facing[:, 2]


def _fragments(screen: Floats, triangles: Ints, size: int) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
    """For each pixel that a triangle covers: the pixel, the three vertices, the share of each, and the depth."""
    x, y = screen[triangles.T, 0], screen[triangles.T, 1]
    top, bottom = np.ceil(y.min(axis=0).clip(0, size)), np.floor(y.max(axis=0).clip(-1, size - 1))
    boxes = (bottom - top + 1) * (x.max(axis=0).clip(0, size) - x.min(axis=0).clip(0, size))
    areas = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])  # twice each, with its sign
    seen = np.flatnonzero((boxes > 0) & (np.abs(areas) > 1e-9))
    for group in np.array_split(seen, boxes[seen].sum() // _MOST_PIXELS + 1):
        # Each corner's share is a x + b y + c.
        (x1, y1), (x2, y2) = ((np.roll(x[:, group], -n, axis=0), np.roll(y[:, group], -n, axis=0)) for n in (1, 2))
        a, b, c = np.array([y1 - y2, x2 - x1, x1 * y2 - x2 * y1]) / areas[group]
        owner, row = runs(top[group], bottom[group])
        slopes, starts = a[:, owner], b[:, owner] * row + c[:, owner]
        zeros = -starts / np.where(slopes == 0, 1, slopes)
        left, right = np.where(slopes > 0, zeros, 0).max(axis=0), np.where(slopes < 0, zeros, size - 1).min(axis=0)
        line, column = runs(np.ceil(left.clip(0, size)), np.floor(right.clip(-1, size - 1)))
        shares, vertices = (slopes[:, line] * column + starts[:, line]).T, triangles[group[owner[line]]]
        yield row[line] * size + column, vertices, shares, np.einsum("pk,pk->p", screen[vertices, 2], shares)


def _paint(appearance: Appearance, material: Material, vertices: Ints, shares: Floats) -> Floats:
    """Linear colour and opacity."""
    paint = np.tile(np.array(material.colour, float), (len(vertices), 1))
    if material.texture and _texels(material.texture.content) is None:  # the colour alone may well be black
        paint[:, :3] = _PLAIN.colour[:3]
    if appearance.colours is not None:
        paint *= np.einsum("pk,pkc->pc", shares, appearance.colours[vertices])
    if appearance.uvs is not None and material.texture and (texels := _texels(material.texture.content)) is not None:
        u, v = np.nan_to_num(np.einsum("pk,pkc->cp", shares, appearance.uvs[vertices]) % 1)
        picked = texels[(v * (len(texels) - 1)).astype(int), (u * (texels.shape[1] - 1)).astype(int)]
        paint *= _LINEAR[picked, np.arange(4)]
    return paint


@lru_cache(maxsize=32)
def _texels(content: bytes) -> Ints | None:
    """None for a picture that is missing, or that Pillow cannot read, such as KTX2."""
    try:
        picture = Image.open(io.BytesIO(content))
        picture.thumbnail((_TEXTURE_PIXELS, _TEXTURE_PIXELS))
        return np.asarray(picture.convert("RGBA"))
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
