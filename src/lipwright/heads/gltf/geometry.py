"""A head's meshes, placed in the scene as a viewer would show them at rest."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import count, takewhile
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lipwright.heads.gltf.accessors import INDICES, attribute_reader, read_accessor
from lipwright.heads.gltf.container import Gltf, Json, read_gltf, understanding
from lipwright.heads.gltf.head import TRIANGLE_STRIP, TRIANGLES
from lipwright.heads.gltf.transforms import world_matrices
from lipwright.model.arrays import Floats, Ints
from lipwright.model.head import Head, Surface

Key = TypeVar("Key")


class _OnDemand(Mapping[Key, Floats]):
    """A body has hundreds of shapes and joints, of which a caller reads a few."""

    def __init__(self, keys: Iterable[Key], compute: Callable[[Any], Floats]) -> None:
        self._keys, self._compute = dict.fromkeys(keys), cache(compute)

    def __getitem__(self, key: Key) -> Floats:
        if key not in self._keys:
            raise KeyError(key)
        return self._compute(key)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[Key]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def read_transforms(head: Head) -> Floats:
    """Each node's 4 by 4 matrix at rest, from its own space to the scene's."""
    with understanding(head.path):
        return world_matrices(read_gltf(head.path).document)


def read_surfaces(head: Head) -> tuple[Surface, ...]:
    gltf, transforms = read_gltf(head.path), read_transforms(head)
    with understanding(head.path):
        return tuple(
            _surface(gltf, head, transforms, index, place, primitive)
            for index, node in enumerate(gltf.document.get("nodes", ()))
            if "mesh" in node
            for place, primitive in enumerate(gltf.document["meshes"][node["mesh"]]["primitives"])
            if primitive.get("mode", TRIANGLES) >= TRIANGLES and "POSITION" in primitive["attributes"]
        )


def _surface(gltf: Gltf, head: Head, transforms: Floats, index: int, place: int, primitive: Json) -> Surface:
    node, read = gltf.document["nodes"][index], attribute_reader(gltf, primitive)
    local = read("POSITION")
    skin: Mapping[int, Floats] = {}
    matrix = transforms[index]
    if "skin" in node and "JOINTS_0" in primitive["attributes"]:
        sets = list(takewhile(lambda n: f"JOINTS_{n}" in primitive["attributes"], count()))
        slots, holds = (np.hstack([read(f"{name}_{n}") for n in sets]) for name in ("JOINTS", "WEIGHTS"))
        matrix, skin = _skinned(gltf, gltf.document["skins"][node["skin"]], transforms, slots, holds)

    def placed(vectors: Floats) -> Floats:
        if vectors.shape != (len(local), 3) or not np.isfinite(vectors).all():
            raise ValueError(f"the vertices of node {index} are not numbers, or do not match its shapes")
        linear = matrix[..., :3, :3]
        return vectors @ linear.T if linear.ndim == 2 else np.einsum("vij,vj->vi", linear, vectors)

    targets = dict(zip(head.nodes[index].shapes, primitive.get("targets", ()), strict=False))

    def move(shape: str) -> Floats:
        with understanding(gltf.path):
            target = targets[shape]
            return placed(read_accessor(gltf, target["POSITION"])) if "POSITION" in target else np.zeros(local.shape)

    corners = read(INDICES).ravel().astype(np.int64) if INDICES in primitive else np.arange(len(local))
    if corners.max() >= len(local) or corners.min() < 0:
        raise ValueError(f"a triangle of node {index} names a vertex that is not there")
    triangles = _triangles(corners, primitive.get("mode", TRIANGLES))
    return Surface(index, placed(local) + matrix[..., :3, 3], triangles, _OnDemand(targets, move), skin, place)


def _skinned(
    gltf: Gltf, skin: Json, transforms: Floats, slots: NDArray[Any], holds: Floats
) -> tuple[Floats, Mapping[int, Floats]]:
    """Each vertex's matrix, and each joint's hold. A skinned mesh follows its joints and ignores its own node."""
    joints = np.array(skin["joints"])
    matrices = transforms[joints]
    if "inverseBindMatrices" in skin:
        inverses = read_accessor(gltf, skin["inverseBindMatrices"])[: len(joints)]
        matrices = matrices @ inverses.reshape(-1, 4, 4).transpose(0, 2, 1)
    holds = holds / np.maximum(holds.sum(axis=1, keepdims=True), 1e-9)
    nodes = joints[slots]
    by_joint = _OnDemand(np.unique(nodes[holds > 0]).tolist(), lambda joint: (holds * (nodes == joint)).sum(axis=1))
    if np.allclose(matrices, matrices[0], atol=1e-5):  # the rest pose is the bind pose, as in most files
        return matrices[0], by_joint
    return np.einsum("vk,vkij->vij", holds, matrices[slots]), by_joint


def _triangles(corners: Ints, mode: int) -> Ints:
    if mode == TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    first = np.arange(len(corners) - 2)
    if mode == TRIANGLE_STRIP:
        return corners[np.stack([first, first + 1 + first % 2, first + 2 - first % 2], axis=1)]
    return corners[np.stack([first + 1, first + 2, 0 * first], axis=1)]
