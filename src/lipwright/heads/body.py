"""A character's surfaces as one mesh, and how its shapes and bones move it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lipwright.heads.reading import read_surfaces
from lipwright.heads.sections import Points
from lipwright.heads.transforms import as_transform, as_vector, read_transforms
from lipwright.model.arrays import Bools, Floats, Ints
from lipwright.model.head import Head, Morph, Surface, Transform
from lipwright.model.rig import BoneMove
from lipwright.model.rotations import from_vectors, multiply, to_matrices

STILL = Morph(np.zeros(0, int), np.zeros((0, 3)))
# Of a surface's size. Exporters round, and some nudge a vertex so that an empty shape is not dropped.
_NOISE = 5e-5


def find_node(head: Head, name: str) -> int | None:
    """The joint of this name, or else any node of it."""
    named = [index for index, node in enumerate(head.nodes) if node.name == name]
    return max(named, key=lambda index: head.nodes[index].is_joint, default=None)


def blend(parts: Sequence[tuple[Morph, float]]) -> Morph:
    """The sum of morphs, each at its weight."""
    parts = [(morph, weight) for morph, weight in parts if len(morph.vertices)]
    if len(parts) < 2:
        return next((m if weight == 1 else Morph(m.vertices, m.offsets * weight) for m, weight in parts), STILL)
    vertices = np.concatenate([morph.vertices for morph, _ in parts])
    offsets = np.vstack([morph.offsets if weight == 1 else morph.offsets * weight for morph, weight in parts])
    if (np.diff(vertices) > 0).all():  # each is on its own surface
        return Morph(vertices, offsets)
    moved = np.flatnonzero(np.bincount(vertices))
    return Morph(moved, np.stack([np.bincount(vertices, axis)[moved] for axis in offsets.T], axis=1))


def moved_by(place: Transform, move: BoneMove) -> Transform:
    rotation = multiply(place.rotation, from_vectors(move.turn))
    return as_transform(np.add(place.translation, move.shift), rotation, place.scale)


@dataclass(frozen=True, eq=False)
class Body:
    """All of a head's surfaces, one after another, in the scene's space. A mesh with no skin is held by its node."""

    head: Head
    surfaces: tuple[Surface, ...]
    starts: Ints  # the first vertex of each surface, and then the count of all
    positions: Floats
    triangles: Ints
    joints: Ints
    weights: Floats
    places: Mapping[int, Transform] = field(default_factory=dict)  # of the nodes that are not as the file has them
    _shapes: dict[str, Morph] = field(default_factory=dict)

    @cached_property
    def world(self) -> Floats:
        return read_transforms(self.head, self.places)

    @cached_property
    def _children(self) -> dict[int | None, list[int]]:
        children: dict[int | None, list[int]] = {}
        for index, node in enumerate(self.head.nodes):
            children.setdefault(node.parent, []).append(index)
        return children

    @cached_property
    def mass(self) -> Floats:
        """For each node, the sum of its own hold on all vertices."""
        return np.bincount(self.joints.ravel(), self.weights.ravel(), len(self.head.nodes)).astype(float)

    @cached_property
    def centres(self) -> Floats:
        """For each node, the middle of the vertices that it holds itself. A node that holds none has its origin."""
        count, held = len(self.head.nodes), self.mass[:, None] > 0
        sums = [np.bincount(self.joints.ravel(), (self.weights * x[:, None]).ravel(), count) for x in self.positions.T]
        return np.where(held, np.stack(sums, axis=1) / np.where(held, self.mass[:, None], 1), self.world[:, :3, 3])

    @cached_property
    def _sizes(self) -> list[float]:
        return [max(float(np.ptp(x)) for x in s.positions.T) if len(s.positions) else 0.0 for s in self.surfaces]

    def place(self, node: int) -> Transform:
        return self.places.get(node) or self.head.nodes[node].rest

    def surface_of(self, vertices: Ints) -> Ints:
        return np.searchsorted(self.starts, vertices, side="right") - 1

    def family(self, bones: Iterable[int]) -> Bools:
        """For each node, whether it is one of these bones or lies below one."""
        inside, waiting = np.zeros(len(self.head.nodes), bool), list(bones)
        while waiting:
            inside[node := waiting.pop()] = True
            waiting += self._children.get(node, ())
        return inside

    def hold(self, bones: Iterable[int], vertices: Ints | slice = slice(None)) -> Floats:
        """How much of each vertex these bones carry, through themselves and their children."""
        return np.einsum("...k,...k->...", self.weights[vertices], self.family(bones)[self.joints[vertices]])

    def holds(self, points: Points) -> Floats:
        """How much of each point (a row) each node (a column) carries, through itself and its children."""
        holds = np.zeros((len(points.vertices), len(self.head.nodes)))
        rows = np.arange(len(holds))[:, None, None]
        np.add.at(holds, (rows, self.joints[points.vertices]), points.shares[..., None] * self.weights[points.vertices])
        own = holds.copy()
        for node in np.flatnonzero(own.any(axis=0)).tolist():
            holds[:, self.head.lineage(node)[:-1]] += own[:, [node]]
        return holds

    def shape(self, name: str) -> Morph:
        """What the VRM expression of this name does at weight 1, or else the shape of this name on every mesh."""
        if name not in self._shapes:
            binds = self.head.expressions.get(name)
            parts = [
                (Morph(morph.vertices + start, morph.offsets), share)
                for surface, start, size in zip(self.surfaces, self.starts.tolist(), self._sizes, strict=False)
                for node, shape, share in binds or ((surface.node, name, 1.0),)
                if node == surface.node and shape in surface.morphs
                if share * np.abs((morph := surface.morphs[shape]).offsets).max(initial=0) > _NOISE * size
            ]
            self._shapes[name] = blend(parts)
        return self._shapes[name]

    def skinned(self, places: Mapping[int, Transform]) -> Morph:
        """What it does to the mesh to give these nodes other local transforms."""
        carried = self.family(places)
        vertices = np.flatnonzero((carried[self.joints] & (self.weights > 0)).any(axis=1))
        changes = np.zeros((len(carried), 3, 4))
        posed = read_transforms(self.head, {**self.places, **places})
        changes[carried] = (posed[carried] @ np.linalg.pinv(self.world[carried]) - np.eye(4))[:, :3]
        matrices = np.einsum("vk,vkij->vij", self.weights[vertices], changes[self.joints[vertices]])
        return Morph(vertices, np.einsum("vij,vj->vi", matrices[..., :3], self.positions[vertices]) + matrices[..., 3])

    def moved(self, moves: Mapping[int, BoneMove]) -> Morph:
        return self.skinned({node: moved_by(self.place(node), move) for node, move in moves.items()})

    def placed(self, places: Mapping[int, Transform]) -> "Body":
        """The body at rest in another pose."""
        positions = self.positions + self.skinned(places).spread(len(self.positions))
        return replace(self, positions=positions, places={**self.places, **places})

    def local_move(self, node: int, turn: Floats, shift: Floats) -> BoneMove:
        """A turn about the bone's origin (a rotation vector) and a shift, from the scene's space into the bone's."""
        own, parent = self.world[node, :3, :3], self.head.nodes[node].parent
        axis = np.linalg.pinv(own) @ turn * np.sign(np.linalg.det(own))
        axis *= np.linalg.norm(turn) / (np.linalg.norm(axis) or 1)
        above = np.eye(3) if parent is None else self.world[parent, :3, :3]
        return BoneMove(as_vector(axis), as_vector(np.linalg.pinv(above) @ shift))

    def swing(self, node: int, turn: Floats, pivot: Floats) -> BoneMove:
        """A turn about any point of the scene."""
        arm = self.world[node, :3, 3] - pivot
        return self.local_move(node, turn, to_matrices(from_vectors(turn)) @ arm - arm)


def skeleton_of(head: Head) -> Body:
    """A body with no vertices, for a head whose geometry cannot be read."""
    none = np.zeros((0, 3), int)
    return Body(head, (), np.zeros(1, int), none.astype(float), none, none, none.astype(float))


def read_body(head: Head) -> Body:
    surfaces = read_surfaces(head)
    starts = np.cumsum([0, *(len(surface.positions) for surface in surfaces)])
    slots = max((surface.joints.shape[1] for surface in surfaces), default=0) or 1
    joints, weights = np.zeros((starts[-1], slots), np.int32), np.zeros((starts[-1], slots), np.float32)
    for surface, start, end in zip(surfaces, starts, starts[1:], strict=False):
        used = surface.joints.shape[1]
        joints[start:end, : used or 1] = surface.joints if used else surface.node
        weights[start:end, : used or 1] = surface.weights if used else 1
    positions = np.vstack([np.zeros((0, 3)), *(_sculpted(head, surface) for surface in surfaces)])
    triangles = [surface.triangles + start for surface, start in zip(surfaces, starts, strict=False)]
    return Body(head, surfaces, starts, positions, np.vstack([np.zeros((0, 3), int), *triangles]), joints, weights)


def _sculpted(head: Head, surface: Surface) -> Floats:
    """The vertices with each shape at its default weight. Those weights often make the character's looks."""
    node = head.nodes[surface.node]
    set_shapes = [(shape, weight) for shape, weight in zip(node.shapes, node.weights, strict=False) if weight]
    morph = blend([(surface.morphs[shape], weight) for shape, weight in set_shapes if shape in surface.morphs])
    return surface.positions + morph.spread(len(surface.positions)) if len(morph.vertices) else surface.positions
