"""Rotations as unit quaternions (x, y, z, w), on the last axis of arrays of any shape."""

import numpy as np
from numpy.typing import ArrayLike

from lipwright.model.arrays import Floats

Quaternion = tuple[float, float, float, float]
IDENTITY: Quaternion = (0.0, 0.0, 0.0, 1.0)

# Hamilton's product as a matrix: which part of the first factor each part of the second is multiplied by.
_PARTNERS = np.array([[3, 2, 1, 0], [2, 3, 0, 1], [1, 0, 3, 2], [0, 1, 2, 3]])
_SIGNS = np.array([[1, -1, 1, 1], [1, 1, -1, 1], [-1, 1, 1, 1], [-1, -1, -1, 1]], float)


def multiply(first: ArrayLike, second: ArrayLike) -> Floats:
    """The rotation `first`, followed by `second` about the axes that `first` leaves."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    product: Floats = (first[..., _PARTNERS] * _SIGNS @ second[..., None])[..., 0]
    return product


def inverse(rotations: ArrayLike) -> Floats:
    return np.asarray(rotations, float) * (-1, -1, -1, 1)


def from_vectors(vectors: ArrayLike) -> Floats:
    """The quaternions of rotation vectors: each lies along its axis, and its length is its angle in radians."""
    vectors = np.asarray(vectors, float)
    half = np.linalg.norm(vectors, axis=-1, keepdims=True) / 2
    return np.concatenate([vectors * np.sinc(half / np.pi) / 2, np.cos(half)], axis=-1)


def to_vectors(rotations: ArrayLike) -> Floats:
    """The rotation vectors of quaternions, by the shorter way round."""
    rotations = np.asarray(rotations, float)
    axes, scalars = rotations[..., :3], rotations[..., 3:]
    sines = np.linalg.norm(axes, axis=-1, keepdims=True)
    return axes * np.copysign(2 * np.arctan2(sines, np.abs(scalars)), scalars) / np.maximum(sines, 1e-30)


def to_matrices(rotations: ArrayLike) -> Floats:
    """The 3 by 3 matrices that turn column vectors as these quaternions do."""
    rotations = np.asarray(rotations, float)
    x, y, z, w = np.moveaxis(rotations / np.linalg.norm(rotations, axis=-1, keepdims=True), -1, 0)
    cross = np.stack([0 * x, -z, y, z, 0 * x, -x, -y, x, 0 * x], axis=-1).reshape(*x.shape, 3, 3)
    return np.eye(3) + 2 * np.asarray(w)[..., None, None] * cross + 2 * cross @ cross
