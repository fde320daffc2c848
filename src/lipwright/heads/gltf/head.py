"""The nodes and shapes of a glTF file."""

from pathlib import Path

import numpy as np

from lipwright.heads.gltf.container import Json, read_gltf, text, understanding
from lipwright.heads.gltf.vrm import with_vrm
from lipwright.heads.transforms import as_transform, decompose, top_down
from lipwright.model.head import Head, Node, Transform
from lipwright.model.rotations import IDENTITY

TRIANGLES, TRIANGLE_STRIP = 4, 5  # and a fan is 6


def read_head(path: Path) -> Head:
    """Needs only the file's JSON."""
    document = read_gltf(path).document
    with understanding(path):
        joints = {joint for skin in document.get("skins", ()) for joint in skin["joints"]}
        listed, meshes = document.get("nodes", ()), document.get("meshes", ())
        shapes, triangles = [_shapes(document, mesh) for mesh in meshes], [_triangles(document, m) for m in meshes]
        shapes, nodes = _told_apart(shapes), []
        for index, (node, parent) in enumerate(zip(listed, _parents(listed), strict=True)):
            translation, rotation, scale = _rest(node)
            names = shapes[node["mesh"]] if "mesh" in node else ()
            given = (node.get("weights") or meshes[node["mesh"]].get("weights", ())) if names else ()
            weights = (*map(float, given), *[0.0] * len(names))[: len(names)]
            name = text(node.get("name", ""))
            nodes.append(Node(name, parent, rotation, index in joints, names, translation, scale, weights))
        total = sum(triangles[node["mesh"]] for node in listed if "mesh" in node)
        return with_vrm(Head(path, tuple(nodes), total, None, {}), document)


def unnamed_shape(number: int) -> str:
    return f"morph_{number}"


def _told_apart(meshes: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Shapes of one name move together, but the third shape of the teeth is not the third of a face that has more."""
    most = max(map(len, meshes), default=0)
    return [
        tuple(
            f"mesh_{mesh}_{name}" if name == unnamed_shape(n) and len(names) < most else name
            for n, name in enumerate(names)
        )
        for mesh, names in enumerate(meshes)
    ]


def names_on_mesh(document: Json, node: int) -> bool:
    """Whether a node's shapes are named in the one place where every importer looks."""
    source = document["nodes"][node]
    extras = document["meshes"][source["mesh"]].get("extras") if "mesh" in source else None
    return isinstance(extras, dict) and bool(extras.get("targetNames"))


def _parents(nodes: list[Json]) -> list[int | None]:
    parents: list[int | None] = [None] * len(nodes)
    for index, node in enumerate(nodes):
        for child in node.get("children", ()):
            if parents[child] is not None:
                raise ValueError(f"node {child} has two parents")
            parents[child] = index
    top_down(parents)  # refuses a loop
    return parents


def _rest(node: Json) -> Transform:
    if "matrix" in node:
        return as_transform(*decompose(np.array(node["matrix"], float).reshape(4, 4).T))
    return as_transform(
        node.get("translation", (0, 0, 0)), node.get("rotation", IDENTITY), node.get("scale", (1, 1, 1))
    )


def _shapes(document: Json, mesh: Json) -> tuple[str, ...]:
    """Most exporters put the names on the mesh, UniVRM on the primitive, FBX2glTF on the accessor."""
    primitive = max(mesh["primitives"], key=lambda primitive: len(primitive.get("targets", ())))
    lists = (owner["extras"].get("targetNames") for owner in (mesh, primitive) if isinstance(owner.get("extras"), dict))
    names: list[str] = next(filter(None, lists), [])

    def name(index: int, target: Json) -> str:
        if index < len(names):
            return names[index]
        return ("POSITION" in target and document["accessors"][target["POSITION"]].get("name")) or unnamed_shape(index)

    return tuple(text(name(index, target)) for index, target in enumerate(primitive.get("targets", ())))


def _triangles(document: Json, mesh: Json) -> int:
    total = 0
    for primitive in mesh["primitives"]:
        corners, mode = (
            primitive.get("indices", primitive["attributes"].get("POSITION")),
            primitive.get("mode", TRIANGLES),
        )
        if corners is not None and mode >= TRIANGLES:
            count = int(document["accessors"][corners]["count"])
            total += count // 3 if mode == TRIANGLES else count - 2
    return total
