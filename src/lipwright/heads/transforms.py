"""The transforms of a tree of nodes. Functions on arrays take any number of leading axes."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from lipwright.model.arrays import Floats
from lipwright.model.head import Head, Transform, Vector
from lipwright.model.rotations import IDENTITY, Quaternion, inverse, multiply, to_matrices

MAX_DEPTH = 500


def as_vector(values: Iterable[float]) -> Vector:
    x, y, z = map(float, values)
    return x, y, z


def as_quaternion(values: Iterable[float]) -> Quaternion:
    """Of unit length. Some exporters write four zeros for no rotation."""
    x, y, z, w = map(float, values)
    length = math.hypot(x, y, z, w)
    return (x / length, y / length, z / length, w / length) if length else IDENTITY


def turned(rotation: Quaternion, axis: Floats, degrees: float) -> Quaternion:
    """The rotation, followed by a turn about one of its own axes."""
    half = math.radians(degrees) / 2
    return as_quaternion(multiply(rotation, [*axis / np.linalg.norm(axis) * math.sin(half), math.cos(half)]))


def relative(rest: Quaternion, rotations: Floats) -> Floats:
    """What each rotation adds to `rest`, in the bone's own axes."""
    return multiply(inverse(rest), rotations)


def slerp(start: Quaternion, end: Quaternion, weights: Floats) -> Floats:
    """A unit quaternion for each weight, along the shorter arc from `start` (0) to `end` (1)."""
    first, last = np.divide(start, np.linalg.norm(start)), np.divide(end, np.linalg.norm(end))
    cosine = first @ last
    turn, amount = np.arccos(min(abs(cosine), 1.0)) / np.pi, np.asarray(weights, float)[:, None]
    # sinc keeps the usual sin(t * angle) / sin(angle) finite where the two rotations are equal.
    mixed = (1 - amount) * np.sinc((1 - amount) * turn) * first + amount * np.sinc(amount * turn) * np.copysign(
        1, cosine
    ) * last
    return mixed / np.linalg.norm(mixed, axis=1, keepdims=True)


def compose(translation: ArrayLike, rotation: ArrayLike, scale: ArrayLike) -> Floats:
    """The 4 by 4 matrix of a transform."""
    linear = to_matrices(rotation) * np.asarray(scale, float)[..., None, :]
    matrix = np.zeros((*linear.shape[:-2], 4, 4))
    matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = linear, translation, 1
    return matrix


def decompose(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The translation, rotation and scale of a matrix. A shear is lost."""
    linear = matrix[..., :3, :3]
    scale = np.linalg.norm(linear, axis=-2) * np.where(np.linalg.det(linear) < 0, -1, 1)[..., None]
    m = linear / np.where(scale == 0, 1, scale)[..., None, :]
    # Bar-Itzhack's method, which has no special case at half a turn: the quaternion is this matrix's main eigenvector.
    k, trace = np.empty(matrix.shape), np.trace(m, axis1=-2, axis2=-1)
    k[..., :3, :3], k[..., 3, 3] = m + m.mT - trace[..., None, None] * np.eye(3), trace
    k[..., 3, :3] = k[..., :3, 3] = (m - m.mT)[..., [2, 0, 1], [1, 2, 0]]
    rotation = np.linalg.eigh(k)[1][..., -1]
    return matrix[..., :3, 3], rotation * np.where(rotation[..., 3:] < 0, -1, 1), scale


def as_transform(translation: Iterable[float], rotation: Iterable[float], scale: Iterable[float]) -> Transform:
    transform = Transform(as_vector(translation), as_quaternion(rotation), as_vector(scale))
    if not all(abs(value) < 1e12 for part in transform for value in part):
        raise ValueError("a node's transform is not made of sensible numbers")
    return transform


def top_down(parents: Sequence[int | None]) -> list[list[int]]:
    """The nodes by their depth in the tree."""
    children: dict[int | None, list[int]] = {}
    for index, parent in enumerate(parents):
        children.setdefault(parent, []).append(index)
    levels, level = list[list[int]](), children.get(None, [])
    while level and len(levels) < MAX_DEPTH:
        levels.append(level)
        level = [child for index in level for child in children.get(index, ())]
    if sum(map(len, levels)) < len(parents):
        raise ValueError(f"its nodes form a loop, or lie more than {MAX_DEPTH} deep")
    return levels


def read_transforms(head: Head, posed: Mapping[int, Transform] | None = None) -> Floats:
    """Each node's 4 by 4 matrix, from its own space to the scene's: at rest, but for the nodes that are `posed`."""
    if not head.nodes:
        return np.zeros((0, 4, 4))
    places = [(posed or {}).get(index) or node.rest for index, node in enumerate(head.nodes)]
    matrices = compose(*zip(*places, strict=True))
    parents = [node.parent for node in head.nodes]
    for level in top_down(parents)[1:]:
        matrices[level] = matrices[np.array([parents[index] for index in level])] @ matrices[level]
    return matrices
