"""Finding the lips on a mesh, with no help from names, topology or units.

The head is cut down its middle and looked at from the front. The lips meet where the skin stops staying and starts
dropping as the mouth opens, and the mouth is as wide as cuts to the side still show that step.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lipwright.heads.body import UP, displace, facing
from lipwright.model.arrays import Floats, Ints
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Head, Surface
from lipwright.model.rig import Pose, Rig

HUMAN_WIDTH = 0.046  # metres between the corners of a usual mouth, as measured here
# In mouth widths: how far the lips reach above, below and behind their meeting, and how far the teeth lie back.
LIP_HEIGHT, LIP_DEPTH, TEETH_DEPTH = 0.2, 0.3, 0.1
STEP = 0.15  # the part of the middle's step that counts as one, and of the lip's drop that counts as following it
_SCAN = 300  # heights at which the profile is looked at
_MOST_POINTS = 24  # on each lip
_LOWER_INNER = re.compile("(?!.*(up|top)).*(teeth|tooth|tongue)", re.I)


class _Cut(NamedTuple):
    """The segments in which a plane cuts the mesh. Each end lies `part` of the way along an edge."""

    edges: Ints  # segment, end, vertex
    part: Floats

    def of(self, values: Floats) -> Floats:
        first, second = values[self.edges[..., 0]], values[self.edges[..., 1]]
        return first + self.part * (second - first)


class _Mesh:
    """Surfaces as one, with x across the face, y up and z forward, and the drop of each vertex as the mouth opens."""

    def __init__(self, surfaces: list[Surface], drops: list[Floats], forward: Floats) -> None:
        self.starts = np.cumsum([0, *(len(surface.positions) for surface in surfaces)])
        axes = np.array([np.cross(UP, forward), UP, forward])
        self.x, self.y, self.z = axes @ np.vstack([surface.positions for surface in surfaces]).T
        self.drop = np.concatenate(drops)
        self._triangles = np.vstack([s.triangles + start for s, start in zip(surfaces, self.starts, strict=False)])
        corners = self.x[self._triangles.T]
        self._left, self._right = corners.min(axis=0), corners.max(axis=0)

    def cut(self, x: float) -> _Cut:
        edges = self._triangles[(self._left <= x) & (x < self._right)][:, [[0, 1], [1, 2], [2, 0]]]
        right = self.x[edges] > x
        edges = edges[right[..., 0] != right[..., 1]].reshape(-1, 2, 2)
        first, second = self.x[edges[..., 0]], self.x[edges[..., 1]]
        return _Cut(edges, (x - first) / (second - first))

    def step(self, x: float, heights: Floats) -> tuple[float, float]:
        """The largest step in the drop of the skin that is seen from the front on this cut, and its height."""
        cut = self.cut(x)
        y, z, drop = cut.of(self.y).T, cut.of(self.z).T, cut.of(self.drop).T
        along = (heights[:, None] - y[0]) / np.where(y[0] == y[1], 1e-30, y[1] - y[0])
        depth = np.where((along >= 0) & (along <= 1), z[0] + along * (z[1] - z[0]), -np.inf)
        seen = np.flatnonzero(depth.max(axis=1, initial=-np.inf) > -np.inf)
        if len(seen) < 2:
            return 0.0, 0.0
        front = depth[seen].argmax(axis=1)
        steps = -np.diff(drop[0, front] + along[seen, front] * (drop[1] - drop[0])[front])
        best = steps.argmax()
        return float(steps[best]), float(heights[seen[best : best + 2]].mean())


@dataclass(frozen=True, eq=False)
class FoundMouth:
    rest: Floats  # as in `Lips`
    moves: Floats
    scale: float
    forward: Floats
    laggards: tuple[str, ...]  # the meshes with teeth or a tongue that stay behind when the mouth opens


def measure_mouth(rig: Rig, head: Head, surfaces: tuple[Surface, ...], opener: Pose) -> FoundMouth:
    drops = [-displace(head, rig.bones, surface, opener)[:, 1] for surface in surfaces]
    most = max((float(drop.max(initial=0)) for drop in drops), default=0)
    if most <= 0:
        raise LipwrightError("what should open its mouth moves nothing down")
    moving = [index for index, drop in enumerate(drops) if drop.max(initial=0) > 0.05 * most]
    skin = [surfaces[index] for index in moving]
    points, drop = np.vstack([s.positions for s in skin]), np.concatenate([drops[index] for index in moving])
    jaw = points[drop > 0.3 * most]
    skull = points[points[:, 1] >= jaw[:, 1].mean() - 1e-6]
    offset = (jaw.min(axis=0) + jaw.max(axis=0) - skull.min(axis=0) - skull.max(axis=0)) / 2
    forward = facing(head, offset, float(np.ptp(skull[:, ::2], axis=0).min() + 0.2 * np.ptp(jaw, axis=0).max()))

    mesh = _Mesh(skin, [drops[index] for index in moving], forward)
    middle, seam, width = _find_seam(mesh, most)
    cut = mesh.cut(middle)
    upper, lower, front = _find_lips(mesh, cut, seam, width)

    lips = _Cut(cut.edges.reshape(-1, 2)[np.r_[upper, lower]], cut.part.ravel()[np.r_[upper, lower]])
    heights = np.zeros((1 + len(rig.controls), len(lips.part)))
    heights[0] = lips.of(mesh.y)
    lift = np.zeros(len(mesh.y))
    owners = np.unique(np.searchsorted(mesh.starts, lips.edges, side="right") - 1).tolist()
    for row, control in enumerate(rig.controls, 1):
        for owner in owners:
            place = slice(*mesh.starts[owner : owner + 2])
            lift[place] = displace(head, rig.bones, skin[owner], {control: 1.0})[:, 1]
        heights[row] = lips.of(lift)
    gaps = 1000 * (heights[:, : len(upper), None] - heights[:, None, len(upper) :]).reshape(len(heights), -1)

    whole = _Mesh(list(surfaces), drops, forward)
    least = STEP * float(cut.of(mesh.drop).ravel()[lower].max())
    nodes = {surfaces[index].node for index in _stay_behind(whole, (middle, seam, front), width, least)}
    following = {surface.node for surface, drop in zip(surfaces, drops, strict=True) if drop.max() >= least}
    nodes |= {node for node in {s.node for s in surfaces} - following if _LOWER_INNER.match(head.nodes[node].name)}
    laggards = tuple(head.nodes[node].name for node in sorted(nodes))
    return FoundMouth(gaps[0].astype(np.float32), gaps[1:].astype(np.float32), width / HUMAN_WIDTH, forward, laggards)


def _find_seam(mesh: _Mesh, most: float) -> tuple[float, float, float]:
    """Where the lips meet in the middle (x and y), and the mouth's width."""
    moved = mesh.drop > 0.3 * most
    x, y = mesh.x[moved], mesh.y[moved]
    reach = float(np.ptp(x)) / 2
    # A hair off the middle, since most heads have a line of vertices exactly on it.
    middle = float(x.min()) + reach * (1 + 1e-4)
    heights = np.linspace(y.min() - 0.1 * reach, y.max() + 0.3 * reach, _SCAN)
    step, seam = mesh.step(middle, heights)
    if step < STEP * most:
        raise LipwrightError("no parting of lips was found on it")
    inside, outside = 0.0, 1.2 * reach
    for _ in range(6):
        half = (inside + outside) / 2
        inside, outside = (half, outside) if mesh.step(middle + half, heights)[0] > STEP * step else (inside, half)
    return middle, seam, inside + outside


def _find_lips(mesh: _Mesh, cut: _Cut, seam: float, width: float) -> tuple[Ints, Ints, float]:
    """Which ends of the cut's segments are on the upper lip and on the lower, and how far forward the lips reach."""
    y, z, drop = (cut.of(values).ravel() for values in (mesh.y, mesh.z, mesh.drop))
    near = np.abs(y - seam) < LIP_HEIGHT * width
    front = float(z[near].max(initial=-np.inf))
    # Teeth and tongue are pieces of their own that start further back.
    pieces = _pieces(y, z, width)
    near &= np.isin(pieces, pieces[z > front - TEETH_DEPTH * width]) & (z > front - LIP_DEPTH * width)
    drops = near & (drop > (drop[near].min(initial=np.inf) + drop[near].max(initial=0)) / 2)
    sides = []
    for side, edge in ((near & ~drops, y), (drops, -y)):
        ends = np.flatnonzero(side)
        ends = ends[np.unique(_spots(y[ends], z[ends], width), return_index=True)[1]]
        ends = ends[edge[ends].argsort()]
        # On a dense mesh: all of those nearest the other lip, and a spread of the rest.
        sides.append(ends[np.unique(np.geomspace(1, max(len(ends), 1), _MOST_POINTS).round().astype(int) - 1)]
                     if len(ends) > _MOST_POINTS else ends)  # fmt: skip
    upper, lower = sides
    if not len(upper) or not len(lower) or y[upper].min() - y[lower].max() < -LIP_HEIGHT * width:
        raise LipwrightError("its lips could not be told apart")
    return upper, lower, front


def _stay_behind(mesh: _Mesh, lips: tuple[float, float, float], width: float, least: float) -> set[int]:
    """The surfaces with a piece that lies in the lower half of the mouth and does not drop."""
    middle, seam, front = lips
    cut = mesh.cut(middle + 0.06 * width)  # through a front tooth, not between two
    y, z, drop = (cut.of(values).ravel() for values in (mesh.y, mesh.z, mesh.drop))
    pieces = _pieces(y, z, width)
    inside = (np.abs(y - seam) < width) & (z < front) & (z > front - 2.2 * width)
    suspects = np.isin(pieces, pieces[y < seam - 0.15 * width]) & ~np.isin(pieces, pieces[~inside | (drop > least)])
    return set((np.searchsorted(mesh.starts, cut.edges[..., 0].ravel()[suspects], side="right") - 1).tolist())


def _spots(y: Floats, z: Floats, width: float) -> Ints:
    """A number for each place, the same for points that coincide."""
    return np.unique(np.round((y + 1j * z) / width, 4), return_inverse=True)[1]


def _pieces(y: Floats, z: Floats, width: float) -> Ints:
    """A number for each connected piece, given the two ends of each segment in turn."""
    spots = _spots(y, z, width)
    parents = list(range(len(spots)))

    def root(spot: int) -> int:
        while parents[spot] != spot:
            parents[spot] = spot = parents[parents[spot]]
        return spot

    for first, second in spots.reshape(-1, 2).tolist():
        parents[root(first)] = root(second)
    return np.array([root(spot) for spot in spots.tolist()], int)
