"""Cutting a mesh with planes, and looking at a cut from the front."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lipwright.model.arrays import Bools, Floats, Ints
from lipwright.model.head import Morph


class Points(NamedTuple):
    """Points on a mesh that move with it. Each is a mixture of four vertices, which lie on the last axis."""

    vertices: Ints
    shares: Floats

    def of(self, values: Floats) -> Floats:
        """The points' values, given a number or a vector for each vertex."""
        picked = values[self.vertices]
        return (picked * self.shares).sum(-1) if values.ndim == 1 else (picked * self.shares[..., None]).sum(-2)

    def moves(self, morph: Morph) -> Floats:
        if not len(morph.vertices):
            return np.zeros((*self.vertices.shape[:-1], 3))
        rows = np.searchsorted(morph.vertices, self.vertices).clip(max=len(morph.vertices) - 1)
        return (morph.offsets[rows] * (self.shares * (morph.vertices[rows] == self.vertices))[..., None]).sum(-2)

    def take(self, which: ArrayLike | slice) -> "Points":
        rows = which if isinstance(which, slice) else np.asarray(which)
        return Points(self.vertices[rows], self.shares[rows])


def joined(parts: Sequence[Points]) -> Points:
    return Points(*(np.concatenate([np.reshape(part[field], (-1, 4)) for part in parts]) for field in (0, 1)))


class Section(NamedTuple):
    """The segments in which a plane cuts a mesh. Each end lies `part` of the way along an edge of the mesh."""

    edges: Ints  # segment, end, vertex
    part: Floats  # segment, end
    triangles: Ints  # the one that each segment crosses

    def at(self, segments: ArrayLike, along: ArrayLike) -> Points:
        """The points that lie `along` these segments, from 0 to 1."""
        rows, along = np.asarray(segments, int), np.asarray(along, float)
        ends = np.stack([1 - along, along], axis=-1)[..., None]
        shares = ends * np.stack([1 - self.part[rows], self.part[rows]], axis=-1)
        return Points(self.edges[rows].reshape(*rows.shape, 4), shares.reshape(*rows.shape, 4))

    @property
    def ends(self) -> Points:
        """Two points for each segment."""
        count = len(self.edges)
        return self.at(np.arange(count).repeat(2).reshape(count, 2), np.tile([0.0, 1.0], (count, 1)))


class Slicer:
    """Cuts triangles with planes that are square to one direction."""

    def __init__(self, positions: Floats, triangles: Ints, normal: Floats) -> None:
        self._x, self._triangles = positions @ normal, triangles
        first, second, third = self._x[triangles.T]
        self._low = np.minimum(np.minimum(first, second), third)
        self._high = np.maximum(np.maximum(first, second), third)

    def cut(self, x: float) -> Section:
        triangles = self._triangles[(self._low <= x) & (x < self._high)]
        edges = triangles[:, [[0, 1], [1, 2], [2, 0]]]
        beyond = self._x[edges] > x
        crossing = beyond[..., 0] != beyond[..., 1]
        # Two triangles that share an edge must get the very same point on it.
        edges = np.where(beyond[crossing][:, :1], edges[crossing][:, ::-1], edges[crossing]).reshape(-1, 2, 2)
        first, second = self._x[edges[..., 0]], self._x[edges[..., 1]]
        return Section(edges, (x - first) / (second - first), triangles)


class Profile(NamedTuple):
    """What is seen of a section from the front, from the top down. Heights that show nothing are left out."""

    segments: Ints
    along: Floats
    y: Floats
    z: Floats

    def of(self, ends: Floats) -> Floats:
        """The values that are seen, given one for each end of each segment."""
        first, second = ends[self.segments].T
        return first + self.along * (second - first)

    def take(self, which: Bools | Ints) -> "Profile":
        return Profile(self.segments[which], self.along[which], self.y[which], self.z[which])


def front_profile(y: Floats, z: Floats, heights: Floats) -> Profile:
    """`y` is up and `z` forward at both ends of each segment. `heights` fall."""
    near = np.flatnonzero((y.max(axis=1) >= heights[-1]) & (y.min(axis=1) <= heights[0]) & (y[:, 0] != y[:, 1]))
    if not len(near):
        return Profile(near, heights[:0], heights[:0], heights[:0])
    (y0, y1), (z0, z1) = y[near].T, z[near].T
    # A segment spans few heights, so only those pairs are made.
    first = np.searchsorted(-heights, -np.maximum(y0, y1))
    segments, rows = runs(first, np.searchsorted(-heights, -np.minimum(y0, y1), "right") - 1)
    along = (heights[rows] - y0[segments]) / (y1 - y0)[segments]
    depth = z0[segments] + along * (z1 - z0)[segments]
    order = np.lexsort((-depth, rows))
    front = order[np.diff(rows[order], prepend=-1) > 0]
    return Profile(near[segments[front]], along[front], heights[rows[front]], depth[front])


def runs(first: Floats | Ints, last: Floats | Ints) -> tuple[Ints, Ints]:
    """Every whole number from each first to its last, with the index of the pair that it belongs to."""
    counts = (last - first + 1).clip(0).astype(int)
    owner = np.arange(len(counts)).repeat(counts)
    return owner, np.arange(len(owner)) + (first.astype(int) - counts.cumsum() + counts)[owner]


def weld(values: Floats, tolerance: float) -> Ints:
    """A number for each row, the same for rows that agree."""
    cells = np.round(values / tolerance)
    order = np.lexsort(cells.T)
    numbers = np.zeros(len(values), int)
    numbers[order[1:]] = np.cumsum(np.diff(cells[order], axis=0).any(axis=1))
    return numbers


def pieces(links: Ints, count: int) -> Ints:
    """For each of `count` things, a number that it shares with all that these pairs join it to."""
    labels = np.arange(count)
    while len(links := labels[links][labels[links[:, 0]] != labels[links[:, 1]]]):
        labels[links.max(axis=1)] = links.min(axis=1)
        while ((parents := labels[labels]) != labels).any():
            labels = parents
    return labels
