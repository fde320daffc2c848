"""The nodes, shapes and VRM expressions of a glTF file."""

from pathlib import Path

from lipwright.heads.gltf.container import Json, read_gltf, understanding
from lipwright.heads.gltf.transforms import parents_of, rest_rotation
from lipwright.model.head import Binds, Head, Node

TRIANGLES, TRIANGLE_STRIP = 4, 5  # and a fan is 6


def read_head(path: Path) -> Head:
    """Needs only the file's JSON, so it reads compressed files too."""
    document = read_gltf(path).document
    with understanding(path):
        joints = {joint for skin in document.get("skins", ()) for joint in skin["joints"]}
        meshes = document.get("meshes", ())
        shapes, triangles = (
            [_shapes(document, mesh) for mesh in meshes],
            [_triangles(document, mesh) for mesh in meshes],
        )
        listed = document.get("nodes", ())
        nodes = tuple(
            Node(
                name=_text(node.get("name", "")),
                parent=parent,
                rotation=rest_rotation(node),
                is_joint=index in joints,
                shapes=shapes[node["mesh"]] if "mesh" in node else (),
            )
            for index, (node, parent) in enumerate(zip(listed, parents_of(document), strict=True))
        )
        total = sum(triangles[node["mesh"]] for node in listed if "mesh" in node)
        extensions = document.get("extensions", {})
        if "VRMC_vrm" in extensions:
            return Head(path, nodes, total, 1, _vrm1_expressions(extensions["VRMC_vrm"], nodes))
        if "VRM" in extensions:
            return Head(path, nodes, total, 0, _vrm0_expressions(extensions["VRM"], nodes, listed))
        return Head(path, nodes, total, None, {})


def _text(name: str) -> str:
    """JSON can spell half of a surrogate pair, which no output could hold."""
    return name.encode("utf-8").decode("utf-8")


def _shapes(document: Json, mesh: Json) -> tuple[str, ...]:
    """Most exporters put the names on the mesh, UniVRM on the primitive, FBX2glTF on the accessor."""
    primitive = max(mesh["primitives"], key=lambda primitive: len(primitive.get("targets", ())))
    lists = (owner["extras"].get("targetNames") for owner in (mesh, primitive) if isinstance(owner.get("extras"), dict))
    names: list[str] = next(filter(None, lists), [])

    def name(index: int, target: Json) -> str:
        if index < len(names):
            return names[index]
        return ("POSITION" in target and document["accessors"][target["POSITION"]].get("name")) or f"morph_{index}"

    return tuple(_text(name(index, target)) for index, target in enumerate(primitive.get("targets", ())))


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


def _binds(nodes: tuple[Node, ...], binds: list[tuple[int, int, float]]) -> Binds:
    """Avatars that were slimmed after rigging keep binds to shapes that are gone, and players skip those."""
    return tuple(
        (node, nodes[node].shapes[shape], float(weight))
        for node, shape, weight in binds
        if node >= 0 and 0 <= shape < len(nodes[node].shapes)
    )


def _vrm1_expressions(vrm: Json, nodes: tuple[Node, ...]) -> dict[str, Binds]:
    groups = vrm.get("expressions", {})
    return {
        _text(name): _binds(
            nodes, [(b["node"], b["index"], b["weight"]) for b in expression.get("morphTargetBinds", ())]
        )
        for name, expression in (groups.get("custom", {}) | groups.get("preset", {})).items()
    }


def _vrm0_expressions(vrm: Json, nodes: tuple[Node, ...], listed: list[Json]) -> dict[str, Binds]:
    """VRM 0 binds a mesh, not a node, and its weights run to 100."""
    users: dict[int, list[int]] = {}
    for index, node in enumerate(listed):
        if "mesh" in node:
            users.setdefault(node["mesh"], []).append(index)
    expressions = {}
    for group in vrm.get("blendShapeMaster", {}).get("blendShapeGroups", ()):
        preset = group.get("presetName", "unknown")
        binds = [
            (node, b["index"], b["weight"] / 100) for b in group.get("binds", ()) for node in users.get(b["mesh"], ())
        ]
        expressions[_text(group.get("name", "") if preset == "unknown" else preset)] = _binds(nodes, binds)
    return expressions
