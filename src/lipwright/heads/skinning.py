"""Placing a mesh in the scene, as a viewer would show it at rest."""

from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Floats, Ints
from lipwright.model.head import Morph

LARGEST = 1e15  # far beyond any scene, and far below what a product of such numbers would overflow at


class Placement(NamedTuple):
    matrix: Floats  # from the mesh's space to the scene's: one 4 by 4, or one for each vertex
    joints: Ints  # as in a `Surface`
    weights: Floats

    def directions(self, vectors: Floats, vertices: Ints | slice = slice(None)) -> Floats:
        if vectors.shape[1:] != (3,):
            raise ValueError("its vertices do not have three numbers each")
        _check_sensible(vectors)
        if self.matrix.ndim == 2:
            return vectors @ self.matrix[:3, :3].T
        placed: Floats = np.einsum("vij,vj->vi", self.matrix[vertices, :3, :3], vectors)
        return placed

    def points(self, positions: Floats) -> Floats:
        return self.directions(positions) + self.matrix[..., :3, 3]

    def normals(self, normals: Floats, vertices: Ints | slice = slice(None)) -> Floats:
        placed = self.directions(np.nan_to_num(normals), vertices)
        return placed / np.maximum(np.linalg.norm(placed, axis=1, keepdims=True), 1e-30)

    def wound(self, triangles: Ints) -> Ints:
        """A mirror turns a mesh inside out, unless its triangles turn round too."""
        matrix = self.matrix if self.matrix.ndim == 2 else self.matrix[0]
        return triangles[:, ::-1] if np.linalg.det(matrix[:3, :3]) < 0 else triangles

    def morph(self, vertices: Ints, offsets: Floats) -> Morph:
        """Without the vertices that stay where they are."""
        x, y, z = offsets.T
        moved = np.flatnonzero((x != 0) | (y != 0) | (z != 0))
        vertices = vertices[moved]
        return Morph(vertices, self.directions(offsets.take(moved, axis=0), vertices))


def rigid(matrix: Floats, count: int) -> Placement:
    _check_sensible(matrix)
    return Placement(matrix, np.zeros((count, 0), int), np.zeros((count, 0)))


def skinned(joints: Ints, matrices: Floats, slots: Ints, holds: Floats) -> Placement:
    """`matrices` take the mesh to the scene, one through each of the `joints`. Each vertex has a row of `slots` among
    those, and a row of `holds`. A vertex that nothing holds goes with its first slot."""
    holds = np.maximum(holds, 0, dtype=float)
    holds[:, 0] += ~holds.any(axis=1)
    holds /= holds.sum(axis=1, keepdims=True)
    if joints.min() < 0 or not np.isfinite(holds).all():
        raise ValueError("a skin does not match its mesh")
    slots = np.where(holds > 0, slots, slots[:, :1])
    used = matrices[np.flatnonzero(np.bincount(slots[holds > 0]))]
    _check_sensible(used)
    if np.allclose(used, used[0], rtol=0, atol=1e-5 * max(np.abs(used[0, :3, :3]).max(), 0.1)):
        return Placement(used[0], joints[slots], holds)  # the rest pose is the bind pose, as in most files
    blended = np.zeros((len(slots), 3, 4))
    for slot, hold in zip(slots.T, holds.T, strict=True):
        held = np.flatnonzero(hold)
        blended[held] += hold[held, None, None] * matrices[slot[held], :3]
    return Placement(blended, joints[slots], holds)


def _check_sensible(values: Floats) -> None:
    if values.size and not -LARGEST < values.min() <= values.max() < LARGEST:
        raise ValueError("the places of its vertices are not sensible numbers")
