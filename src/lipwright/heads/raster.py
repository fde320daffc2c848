"""A small picture of a mesh from the front, drawn with NumPy alone."""

import io
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from lipwright.heads.body import Body
from lipwright.model.arrays import Floats, Ints
from lipwright.model.head import Appearance, Material

BACKGROUND = (0.16, 0.17, 0.2)
_LIGHT = np.array([0.25, 0.45, 0.86])
_PLAIN = Material(0, colour=(0.75, 0.62, 0.55, 1.0))
_TEXTURE_PIXELS = 1024
_MOST_PIXELS = 1 << 21  # that are tested at once


class Camera(NamedTuple):
    centre: Floats
    axes: Floats  # unit rows: the picture's right, its up, and towards the viewer
    span: float  # the picture's side, in the scene's units
    pixels: int


def draw(body: Body, appearances: Sequence[Appearance], positions: Floats, camera: Camera) -> Image.Image:
    """The body with its vertices at these positions. `appearances` has one for each of its surfaces."""
    size = camera.pixels
    places = (positions - camera.centre) @ camera.axes.T * (size / camera.span)
    screen = places * (1, -1, 1) + (size / 2 - 0.5, size / 2 - 0.5, 0)
    colours, depths = np.tile(BACKGROUND, (size * size, 1)) ** 2.2, np.full(size * size, -np.inf)
    layers = zip(body.surfaces, appearances, body.starts, strict=False)
    for surface, appearance, start in sorted(layers, key=lambda layer: (layer[1].material or _PLAIN).blended):
        material, own = appearance.material or _PLAIN, slice(start, start + len(surface.positions))
        corners = places[own][surface.triangles]
        facing = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        normals = np.stack(
            [np.bincount(surface.triangles.ravel(), part.repeat(3), own.stop - start) for part in facing.T]
        )
        light = 0.3 + 0.7 * np.abs(_LIGHT @ normals) / (np.linalg.norm(normals, axis=0) + 1e-30)
        shown = surface.triangles[(facing[:, 2] > 0) | (material.double_sided & (facing[:, 2] < 0))]
        pixels, vertices, shares, depth = _fragments(screen[own], shown, size)
        paint = _paint(appearance, material, vertices, shares)
        paint[:, :3] *= (light[vertices] * shares).sum(axis=1, keepdims=True)
        # What lies deep behind the lips gets little light, which is how an open mouth shows.
        paint[:, :3] *= np.interp(depth / size, (-0.4, -0.1), (0.25, 1))[:, None]
        kept = np.flatnonzero(
            (depth > depths[pixels]) & (paint[:, 3] > (0.5 if material.blended else material.cutoff - 1e-6))
        )
        kept = kept[depth[kept].argsort()]  # of several on one pixel, the last stays
        colours[pixels[kept]], depths[pixels[kept]] = paint[kept, :3], depth[kept]
    return Image.fromarray((255 * colours.clip(0, 1) ** (1 / 2.2)).astype(np.uint8).reshape(size, size, 3))


def _fragments(screen: Floats, triangles: Ints, size: int) -> tuple[Ints, Ints, Floats, Floats]:
    """For each pixel that a triangle covers: the pixel, the three vertices, the share of each, and the depth."""
    flat = screen[triangles][..., :2]
    low = np.ceil(flat.min(axis=1).clip(0, size)).astype(int)
    sides = (np.floor(flat.max(axis=1).clip(-1, size - 1)).astype(int) - low + 1).clip(0)
    counts = sides.prod(axis=1)
    parts = []
    for group in np.array_split(np.arange(len(triangles)), counts.sum() // _MOST_PIXELS + 1):
        owner = group.repeat(counts[group])
        row, column = np.divmod(
            np.arange(len(owner)) - (counts[group].cumsum() - counts[group]).repeat(counts[group]), sides[owner, 0]
        )
        x, y = low[owner, 0] + column, low[owner, 1] + row
        dx, dy = flat[owner, :, 0] - x[:, None], flat[owner, :, 1] - y[:, None]
        areas = np.roll(dx, -1, axis=1) * np.roll(dy, -2, axis=1) - np.roll(dx, -2, axis=1) * np.roll(dy, -1, axis=1)
        inside = ((areas >= 0).all(axis=1) | (areas <= 0).all(axis=1)) & areas.any(axis=1)
        parts.append(((y * size + x)[inside], triangles[owner[inside]], areas[inside]))
    pixels, vertices, areas = map(np.concatenate, zip(*parts, strict=True))
    shares = areas / areas.sum(axis=1, keepdims=True)
    return pixels, vertices, shares, (screen[vertices, 2] * shares).sum(axis=1)


def _paint(appearance: Appearance, material: Material, vertices: Ints, shares: Floats) -> Floats:
    """Linear colour and opacity."""
    paint = np.tile(np.array(material.colour, float), (len(vertices), 1))
    if material.texture and _texels(material.texture.content) is None:  # the colour alone may well be black
        paint[:, :3] = _PLAIN.colour[:3]
    if appearance.colours is not None:
        paint *= np.einsum("pk,pkc->pc", shares, appearance.colours[vertices])
    if appearance.uvs is not None and material.texture and (texels := _texels(material.texture.content)) is not None:
        u, v = np.nan_to_num(np.einsum("pk,pkc->cp", shares, appearance.uvs[vertices]) % 1)
        picked = texels[(v * (len(texels) - 1)).astype(int), (u * (texels.shape[1] - 1)).astype(int)] / 255
        paint *= picked ** (2.2, 2.2, 2.2, 1)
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
