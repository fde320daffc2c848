"""The node tree and its rotations."""

import math

import numpy as np

from lipwright.heads.gltf.container import Json
from lipwright.model.arrays import Floats
from lipwright.model.head import IDENTITY, Quaternion

MAX_DEPTH = 500


def parents_of(document: Json) -> list[int | None]:
    nodes = document.get("nodes", ())
    parents: list[int | None] = [None] * len(nodes)
    for index, node in enumerate(nodes):
        for child in node.get("children", ()):
            if parents[child] is not None:
                raise ValueError(f"node {child} has two parents")
            parents[child] = index
    if len(top_down(document, parents)) < len(nodes):
        raise ValueError(f"its nodes form a loop, or lie more than {MAX_DEPTH} deep")
    return parents


def top_down(document: Json, parents: list[int | None]) -> list[int]:
    """The nodes, each after its parent."""
    order: list[int] = []
    level = [index for index, parent in enumerate(parents) if parent is None]
    for _ in range(MAX_DEPTH):
        order += level
        level = [child for index in level for child in document["nodes"][index].get("children", ())]
    return order


def rotation_matrix(rotation: Quaternion) -> Floats:
    x, y, z, w = np.divide(rotation, np.linalg.norm(rotation))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def turned(rotation: Quaternion, axis: Floats, degrees: float) -> Quaternion:
    """The rotation, followed by a turn about one of its own axes."""
    half = math.radians(degrees) / 2
    vector, scalar = np.array(rotation[:3]), rotation[3]
    turn = axis / np.linalg.norm(axis) * math.sin(half)
    x, y, z = (scalar * turn + math.cos(half) * vector + np.cross(vector, turn)).tolist()
    return x, y, z, float(scalar * math.cos(half) - vector @ turn)


def relative(rest: Quaternion, rotations: Floats) -> Floats:
    """What each rotation adds to `rest`, in the bone's own axes."""
    axis, scalar = -np.array(rest[:3]), rest[3]
    vectors = scalar * rotations[:, :3] + rotations[:, 3:] * axis + np.cross(axis, rotations[:, :3])
    return np.column_stack([vectors, scalar * rotations[:, 3] - rotations[:, :3] @ axis])


def local_matrix(node: Json) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    matrix = np.eye(4)
    matrix[:3, :3] = rotation_matrix(rest_rotation(node)) * node.get("scale", 1.0)
    matrix[:3, 3] = node.get("translation", 0.0)
    return matrix


def decompose(matrix: Floats) -> Json:
    """The translation, rotation and scale of a node that has a matrix."""
    scale = np.linalg.norm(matrix[:3, :3], axis=0) * (-1 if np.linalg.det(matrix[:3, :3]) < 0 else 1)
    m = matrix[:3, :3] / np.where(scale == 0, 1, scale)
    # Bar-Itzhack's method, which has no special case at half a turn: the quaternion is this matrix's main eigenvector.
    k = np.empty((4, 4))
    k[:3, :3], k[3, 3] = m + m.T - np.trace(m) * np.eye(3), np.trace(m)
    k[3, :3] = k[:3, 3] = m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1]
    rotation = np.linalg.eigh(k)[1][:, -1]
    rotation *= -1 if rotation[3] < 0 else 1
    return {"translation": matrix[:3, 3].tolist(), "rotation": rotation.tolist(), "scale": scale.tolist()}


def rest_rotation(node: Json) -> Quaternion:
    x, y, z, w = map(float, (decompose(local_matrix(node)) if "matrix" in node else node).get("rotation", IDENTITY))
    return (x, y, z, w) if x or y or z or w else IDENTITY


def world_matrices(document: Json) -> Floats:
    parents = parents_of(document)
    matrices = np.array([local_matrix(node) for node in document.get("nodes", ())]).reshape(-1, 4, 4)
    for index in top_down(document, parents):
        if (parent := parents[index]) is not None:
            matrices[index] = matrices[parent] @ matrices[index]
    return matrices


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
