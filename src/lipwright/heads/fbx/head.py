"""The nodes and shapes of an FBX file."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lipwright.heads.fbx.records import FbxRecord
from lipwright.heads.fbx.scene import Item, object_name, read_scene, understanding
from lipwright.heads.fbx.transforms import parent_of, rest_values, space_of, to_head
from lipwright.heads.files import check_triangles
from lipwright.heads.transforms import as_transform, top_down
from lipwright.model.head import Head, Node

JOINT_VARIETIES = ("LimbNode", "Limb", "Root")


class Channel(NamedTuple):
    """A blend shape. Its weight is a property that runs to 100."""

    name: str
    targets: list[FbxRecord]  # any in-betweens, and the whole shape
    owner: Item
    property: str


def geometry_of(model: Item) -> Item | None:
    """FBX 6 keeps a mesh in its node."""
    return model if model.record.child("Vertices") else next(iter(model.parts("Geometry", "Mesh")), None)


def channels_of(model: Item) -> list[Channel]:
    """Before FBX 7.2 a shape is part of its mesh, and its weight is a property with its name."""
    if not (geometry := geometry_of(model)):
        return []
    channels = [
        Channel(channel.name, [shape.record for shape in shapes], channel, "DeformPercent")
        for deformer in geometry.parts("Deformer", "BlendShape")
        for channel in deformer.parts("Deformer", "BlendShapeChannel")
        if (shapes := channel.parts("Geometry", "Shape"))
    ]
    older = [(str(shape.values()[0]), shape) for shape in geometry.record.named("Shape")]
    return channels or [Channel(name, [shape], geometry, name) for name, shape in older]


def read_head(path: Path) -> Head:
    scene = read_scene(path)
    with understanding(path):
        space, counted = space_of(scene), cache(_triangles)
        parents = [scene.indices[above] if (above := parent_of(model)) else None for model in scene.models]
        top_down(parents)  # refuses a loop
        nodes, triangles = [], 0
        for model, parent in zip(scene.models, parents, strict=True):
            translation, rotation, scale = as_transform(*to_head(space, model, *rest_values(model)))
            triangles += counted(geometry_of(model))
            check_triangles(path, triangles)
            channels = channels_of(model)
            shapes, weights = tuple(channel.name for channel in channels), tuple(map(_default_weight, channels))
            is_joint = model.variety in JOINT_VARIETIES or any(item.variety == "Cluster" for item, _ in model.targets)
            nodes.append(Node(model.name, parent, rotation, is_joint, shapes, translation, scale, weights))
    return Head(path, tuple(nodes), triangles, None, {}, kind="fbx")


def clusters_of(geometry: Item) -> list[tuple[Item, FbxRecord]]:
    """The joints of a mesh's skin, each with the record of its hold on the mesh's points."""
    return [
        (bones[0], cluster.record)
        for skin in geometry.parts("Deformer", "Skin")[:1]
        for cluster in skin.parts("Deformer", "Cluster")
        if (bones := cluster.parts("Model"))
    ]


def skins_of(head: Head) -> dict[int, list[int]]:
    """The joints of each node that has a skin."""
    scene = read_scene(head.path)
    skins = {index: clusters_of(mesh) for index, model in enumerate(scene.models) if (mesh := geometry_of(model))}
    return {index: [scene.indices[bone] for bone, _ in clusters] for index, clusters in skins.items() if clusters}


def blender_names(head: Head) -> dict[str, str]:
    """Blender names a shape key after the shape's geometry, which lacks the prefix that its channel may have."""
    scene = read_scene(head.path)
    with understanding(head.path):
        channels = [channel for model in scene.models for channel in channels_of(model)]
        return {
            one.name: object_name(one.targets[-1].values()[1]) for one in channels if one.targets[-1].name == "Geometry"
        }


def _default_weight(channel: Channel) -> float:
    return channel.owner.number(channel.property, channel.owner.record.value("DeformPercent", 0)) / 100


def _triangles(geometry: Item | None) -> int:
    """The last corner of each polygon is negative."""
    ends = np.flatnonzero(geometry.record.integers("PolygonVertexIndex") < 0) if geometry else ()
    return int(np.maximum(np.diff(ends, prepend=-1) - 2, 0).sum())
