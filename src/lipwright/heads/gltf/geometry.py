"""A glTF file's meshes, placed in the scene as a viewer would show them at rest."""

from collections.abc import Callable, Iterator
from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipwright.heads.gltf.accessors import INDICES, attribute_reader, read_accessor, read_filled
from lipwright.heads.gltf.container import Gltf, Json, read_gltf, understanding
from lipwright.heads.gltf.head import TRIANGLE_STRIP, TRIANGLES
from lipwright.heads.skinning import Placement, rigid, skinned
from lipwright.heads.transforms import read_transforms
from lipwright.model.arrays import Floats, Ints
from lipwright.model.head import Head, Morph, OnDemand, Surface


class Primitive(NamedTuple):
    node: int
    place: int
    source: Json
    read: Callable[[str], NDArray[Any]]
    positions: Floats
    placement: Placement


def primitives(gltf: Gltf, head: Head) -> Iterator[Primitive]:
    """Those that are made of triangles, and are in the scene that the file opens on."""
    document, transforms = gltf.document, read_transforms(head)
    roots = document["scenes"][document.get("scene", 0)].get("nodes") if document.get("scenes") else None
    for index, node in enumerate(document.get("nodes", ())):
        shown = "mesh" in node and (not roots or any(above in roots for above in head.lineage(index)))
        for place, source in enumerate(document["meshes"][node["mesh"]]["primitives"] if shown else ()):
            if source.get("mode", TRIANGLES) >= TRIANGLES and "POSITION" in source["attributes"]:
                read = attribute_reader(gltf, source)
                sets = list(takewhile(source["attributes"].__contains__, (f"JOINTS_{n}" for n in count())))
                positions = read("POSITION")
                placement = rigid(transforms[index], len(positions))
                if "skin" in node and sets:
                    slots = np.hstack([read(name) for name in sets])
                    holds = np.hstack([read(name.replace("JOINTS", "WEIGHTS")) for name in sets])
                    placement = _skinned(gltf, gltf.document["skins"][node["skin"]], transforms, slots, holds)
                yield Primitive(index, place, source, read, positions, placement)


def read_surfaces(head: Head) -> tuple[Surface, ...]:
    gltf = read_gltf(head.path)
    with understanding(head.path):
        return tuple(_surface(gltf, head, primitive) for primitive in primitives(gltf, head))


def _surface(gltf: Gltf, head: Head, primitive: Primitive) -> Surface:
    node, place, source, read, positions, placement = primitive
    targets = dict(zip(head.nodes[node].shapes, source.get("targets", ()), strict=False))

    def morph(shape: str) -> Morph:
        with understanding(gltf.path):
            if "POSITION" not in targets[shape]:
                return Morph(np.zeros(0, int), np.zeros((0, 3)))
            return placement.morph(*read_filled(gltf, targets[shape]["POSITION"], len(positions)))

    corners = read(INDICES).ravel().astype(np.int64) if INDICES in source else np.arange(len(positions))
    if corners.max() >= len(positions) or corners.min() < 0:
        raise ValueError(f"a triangle of node {node} names a vertex that is not there")
    if len(placement.joints) != len(positions):
        raise ValueError(f"the skin of node {node} does not match its mesh")
    triangles = placement.wound(_triangles(corners, source.get("mode", TRIANGLES)))
    morphs = OnDemand(targets, morph)
    return Surface(node, placement.points(positions), triangles, morphs, placement.joints, placement.weights, place)


def _skinned(gltf: Gltf, skin: Json, transforms: Floats, slots: Ints, holds: Floats) -> Placement:
    """A skinned mesh follows its joints and ignores its own node."""
    joints = np.array(skin["joints"])
    matrices = transforms[joints]
    if "inverseBindMatrices" in skin:
        matrices = matrices @ read_accessor(gltf, skin["inverseBindMatrices"])[: len(joints)].reshape(-1, 4, 4).mT
    return skinned(joints, matrices, slots, holds)


def _triangles(corners: Ints, mode: int) -> Ints:
    if mode == TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    first = np.arange(len(corners) - 2)
    if mode == TRIANGLE_STRIP:
        return corners[np.stack([first, first + 1 + first % 2, first + 2 - first % 2], axis=1)]
    return corners[np.stack([first + 1, first + 2, 0 * first], axis=1)]
