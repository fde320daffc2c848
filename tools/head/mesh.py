"""The pieces that the head is made of. Lengths are millimetres from the point between the eyes, Y up, facing +Z."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from lipwright.model.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    positions: Floats
    quads: Ints
    uvs: Floats  # per vertex, from the picture's top left
    picture: Floats  # rows of sRGB colours from 0 to 255
    roughness: float
    moves: Mapping[str, Floats] = field(default_factory=dict)


def triangles(quads: Ints) -> Ints:
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def ramp(value: Floats, low: float, high: float) -> Floats:
    """0 at `low`, 1 at `high`, and smooth between."""
    along = np.clip((value - low) / (high - low), 0, 1)
    return along * along * (3 - 2 * along)


def mix(under: Floats | Sequence[float], over: Floats | Sequence[float], amount: Floats) -> Floats:
    return np.asarray(under) + (np.asarray(over) - np.asarray(under)) * amount[..., None]


def vertex_areas(positions: Floats, quads: Ints, rest: Floats) -> Floats:
    """Each vertex's normal times its share of the area. Vertices that meet in `rest`, along a seam, count as one."""
    _, welded = np.unique(rest.round(3) + 0.0, axis=0, return_inverse=True)
    corners = positions[quads]
    faces = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]) / 8
    areas = np.zeros_like(positions)
    np.add.at(areas, welded[quads], faces[:, None])
    return areas[welded]


def grid_quads(rows: int, columns: int) -> Ints:
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].ravel()
    return first[:, None] + np.array([0, columns, columns + 1, 1])


def grid_uvs(rows: int, columns: int) -> Floats:
    return np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1).reshape(-1, 2)


def join_grids(grids: Sequence[Floats]) -> tuple[Floats, Ints]:
    """The positions and quads of surfaces that are each rows by columns of points."""
    firsts = np.cumsum([0, *(grid.size // 3 for grid in grids)])
    quads = [grid_quads(*grid.shape[:2]) + first for grid, first in zip(grids, firsts, strict=False)]
    return np.concatenate([grid.reshape(-1, 3) for grid in grids]), np.concatenate(quads)
