"""The skin: cut from the body, and painted by where each texel lies on the face. All numbers are tuned."""

import numpy as np
from PIL import Image, ImageFilter

from lipwright.model.arrays import Floats, Ints
from tools.head.hair import HAIR, above_hairline
from tools.head.makehuman import Human
from tools.head.mesh import Part, mix, ramp, triangles, unit, vertex_areas

# The part of MakeHuman's uv square that holds the head and the inside of the mouth, as its top left and its extent.
CORNER, EXTENT = np.array([0.59, 0.83]), np.array([0.41, -0.83])
SIZE = (1024, 2048)


def skin(human: Human) -> Part:
    corners = human.corners["body"]
    x, y, z = human.positions[corners[..., 0]].mean(axis=1).T
    shown = (y > -166 - 0.36 * (z + 88)) & (np.abs(x) < 95)  # the cut lies inside the collar
    pairs, quads = np.unique(corners[shown].reshape(-1, 2), axis=0, return_inverse=True)
    quads = quads.reshape(-1, 4)
    positions, uvs = _tuck(human.positions[pairs[:, 0]]), human.uvs[pairs[:, 1]]
    moves = {name: move[pairs[:, 0]] for name, move in human.moves.items()}
    in_socket = uvs[:, 0] < 0.2
    in_mouth = uvs[:, 1] < 0.145
    on_neck = ~in_socket & (uvs[:, 0] < 0.6)
    # The islands of the eye sockets and the neck lie elsewhere in the square, and move to free corners of our part.
    uvs[in_socket] += (0.59, -0.52)
    uvs[on_neck] = uvs[on_neck] * 0.28 + (0.55, -0.1)
    uvs = (uvs - CORNER) / EXTENT
    # Measured with the mouth ajar, or the lips would be black where they meet.
    shade = _occlusion(positions + 0.3 * moves["jawOpen"], quads, positions)
    blink = np.linalg.norm(moves["eyeBlinkLeft"] + moves["eyeBlinkRight"], axis=1)
    texels = _spread(
        np.column_stack([positions, shade, in_socket, in_mouth, _lash_line(positions, in_socket, blink)]), uvs, quads
    )
    return Part("head", positions, quads, uvs, _paint(texels, _lips(human)), roughness=0.62, moves=moves)


def _tuck(positions: Floats) -> Floats:
    """The foot of the neck drawn in to a column, which can turn inside the collar."""
    x, y, z = positions.T
    spread = np.maximum(np.hypot(x / 51, (z + 88) / 54), 1)
    scale = 1 + (1 / spread - 1) * ramp(y + 0.36 * (z + 88), -112, -136)
    return np.column_stack([x * scale, y, (z + 88) * scale - 88])


def _occlusion(positions: Floats, quads: Ints, rest: Floats) -> Floats:
    """How much of each vertex's sky the rest of the skin hides, each other vertex taken as a small disc."""
    areas = vertex_areas(positions, quads, rest)
    normals, sizes = unit(areas), np.linalg.norm(areas, axis=1)
    hidden = np.empty(len(positions))
    for index, (position, normal) in enumerate(zip(positions, normals, strict=True)):
        offsets = positions - position
        ways = unit(offsets)
        facing = np.maximum(ways @ normal, 0) * np.maximum(-(ways * normals).sum(axis=1), 0)
        hidden[index] = (facing * sizes / (np.pi * (offsets**2).sum(axis=1) + sizes)).sum()
    return np.minimum(hidden, 1)


def _lash_line(positions: Floats, in_socket: Floats, blink: Floats) -> Floats:
    """Nearness to the rim of the eyelids, more on the upper lid, which is the one that blinks."""
    to_socket = np.linalg.norm(positions[:, None] - positions[in_socket], axis=2).min(axis=1)
    distance = np.linalg.norm(positions[:, None] - positions[~in_socket & (to_socket == 0)], axis=2).min(axis=1)
    return ramp(distance, 5, 2.8) * (0.15 + 0.85 * ramp(blink, 3, 6.5))


def _spread(values: Floats, uvs: Floats, quads: Ints) -> Floats:
    """The vertices' values at each texel, carried a little past the islands' edges so that no seam shows."""
    width, height = SIZE
    texels = np.full((height, width, values.shape[1]), np.nan, dtype=np.float32)
    for triangle in triangles(quads):
        points = uvs[triangle] * SIZE - 0.5
        low, high = np.ceil(points.min(axis=0)).astype(int), np.floor(points.max(axis=0)).astype(int) + 1
        y, x = np.mgrid[low[1] : high[1], low[0] : high[0]].reshape(2, -1)
        shares = np.column_stack([x, y, np.ones_like(x)]) @ np.linalg.inv(np.column_stack([points, np.ones(3)]))
        inside = (shares > -1e-6).all(axis=1)
        texels[y[inside], x[inside]] = shares[inside] @ values[triangle]
    for step, axis in [(1, 0), (1, 1), (-1, 0), (-1, 1)] * 10:
        texels = np.where(np.isnan(texels), np.roll(texels, step, axis), texels)
    return np.where(np.isnan(texels), values[values[:, 1].argmin()], texels)


def _lips(human: Human) -> Floats:
    (left, top), (right, bottom) = CORNER, CORNER + EXTENT
    box = np.array([left, 1 - top, right, 1 - bottom]) * len(human.lips)
    mask = Image.fromarray((human.lips * 255).astype(np.uint8)).resize(SIZE, box=tuple(box))
    return ramp(np.asarray(mask.filter(ImageFilter.GaussianBlur(3))) / 255, 0.45, 1)


def _paint(texels: Floats, lips: Floats) -> Floats:
    x, y, z, shade, in_socket, in_mouth, lashes = np.moveaxis(texels, -1, 0)
    side, front = np.abs(x), ramp(z, -30, -10)

    def spot(across: float, up: float, width: float, height: float) -> Floats:
        return front * np.exp(-(((side - across) / width) ** 2) - ((y - up) / height) ** 2)

    colour = mix((222, 170, 138), (218, 134, 116), 0.42 * spot(40, -34, 19, 17) + 0.3 * spot(0, -36, 13, 11))
    colour = mix(colour, (214, 136, 116), 0.45 * ramp(side, 68, 80) * ramp(y, -55, -45) * ramp(y, 25, 15))  # ears
    colour = mix(colour, (176, 124, 108), 0.3 * spot(27, 5, 17, 8))
    colour = mix(colour, (186, 102, 98), 0.85 * lips)
    colour = mix(colour, (104, 44, 36), 0.8 * shade**1.3)
    colour = mix(colour, (38, 24, 22), 0.92 * lashes)
    colour = mix(colour, HAIR, 0.9 * front * _brows(side, y))
    colour = mix(colour, HAIR, 0.95 * ramp(above_hairline(texels[..., :3]), -4, 3))
    colour = mix(colour, (150, 84, 78), in_socket)
    return mix(colour, mix((26, 7, 9), (140, 58, 60), ramp(z, 6, 25)), in_mouth)


def _brows(side: Floats, y: Floats) -> Floats:
    stations = (8, 13, 26, 39, 48, 55)
    middle = np.interp(side, stations, (15.5, 16.5, 19.5, 20.5, 18, 13.5))
    half = np.interp(side, stations, (2.6, 3.4, 3.2, 2.8, 1.8, 0.5))
    slant = side - (y - middle) * np.interp(side, (10, 30), (0.3, 2.2))
    hairs = np.interp(slant, np.linspace(-20, 80, 130), np.random.default_rng(1).random(130))
    body = ramp(np.abs(y - middle) - half - hairs * 0.9, 0.6, -1.4)
    return body * ramp(side, 7, 15) * ramp(side, 57, 50) * (0.78 + 0.22 * hairs)
