"""What Unity's importers make of a character's file: the names and paths of its parts, its axes and its scales.

Each importer is taken with its defaults, unless the file lies in a Unity project and its .meta file says otherwise.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from lipwright.heads.fbx.scene import read_scene
from lipwright.heads.fbx.transforms import space_of
from lipwright.heads.gltf.container import Json, read_gltf, understanding
from lipwright.heads.gltf.head import names_on_mesh, unnamed_shape
from lipwright.media.files import MEGABYTE, read_bytes
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Head

# Unity is left-handed, so its importers mirror one axis.
MIRROR_X, MIRROR_Z = (-1, 1, 1), (1, 1, -1)
MAX_META_BYTES = 50 * MEGABYTE
HUMANOID = 3  # an animationType
_NUMBER = re.compile(rb"^[ \t]*(\w+): ([\d.]+)\r?$", re.MULTILINE)
_HUMAN_JAW = re.compile(rb"boneName: [\"']?(.*?)[\"']?\r?\n\s*humanName: Jaw\b")


@dataclass(frozen=True)
class Import:
    names: Sequence[str] = ()  # of the nodes
    skipped: int = 0  # the levels at the top of the file's tree that become the character's own object
    full_weight: float = 100
    mirror: tuple[int, int, int] = MIRROR_X
    scale: float = 1.0  # Unity's units to a metre of the `Head`
    unnamed: str = "{}"  # what a shape with no name is called, given its number
    nameless: frozenset[int] = frozenset()  # the meshes whose shapes are named where the importer does not look
    human_jaw: str | None = None  # the bone that a Humanoid avatar keeps for itself
    bakes_axes: bool = False  # the bones get other axes than the file's


def import_of(head: Head | None) -> Import:
    if not head:
        return Import()
    file = head.path.with_name(f"{head.path.name}.meta")
    meta = read_bytes(file, limit=MAX_META_BYTES) if file.is_file() else b""
    settings = _settings(meta)
    if head.kind == "fbx":
        return _by_unity(head, settings, _HUMAN_JAW.search(meta))
    with understanding(head.path):
        if head.vrm_version is not None or "m_reverseAxis" in settings:
            return _by_univrm(head, settings)
        document = read_gltf(head.path).document
        return (_by_unitygltf if "_removeEmptyRootObjects" in settings else _by_gltfast)(head, document, settings)


def path_of(head: Head, node: int, imported: Import) -> list[str]:
    """The names from the character's object down to a node."""
    names = [imported.names[index] for index in head.lineage(node)[imported.skipped :]]
    if bad := [name for name in names if not name or "/" in name]:
        raise LipwrightError(
            f"A Unity path cannot pass through the node {bad[0]!r} of {head.path}. "
            "Give that node a name with no slash in it."
        )
    return names


def shape_name(head: Head, node: int, shape: str, imported: Import) -> str:
    number = head.nodes[node].shapes.index(shape)
    nameless = node in imported.nameless or (head.kind == "gltf" and shape == unnamed_shape(number))
    return imported.unnamed.format(number) if nameless else shape


@lru_cache(maxsize=2)
def _settings(meta: bytes) -> dict[str, float]:
    """The first of each of the numbers in a .meta file, however deep it lies."""
    found = (row for row in _NUMBER.findall(meta)[::-1] if row[1].replace(b".", b"", 1).isdigit())
    return {name.decode(): float(value) for name, value in found}


def _by_unity(head: Head, settings: dict[str, float], jaw: re.Match[bytes] | None) -> Import:
    """Unity's own importer of FBX. It tells namesakes apart by a number: among the children of one node, or in
    projects from before it had that choice, in the whole file."""
    among_children = settings.get("nodeNameCollisionStrategy", not settings)
    names, met = [node.name for node in head.nodes], Counter[tuple[int | None, str]]()
    lines = [[names[above] for above in head.lineage(index)] for index in range(len(names))]
    for index in sorted(range(len(names)), key=lambda index: (len(lines[index]), lines[index])):
        key = head.nodes[index].parent if among_children else None, names[index]
        names[index] += f" {met[key]}" * bool(met[key])
        met[key] += 1
    tops = [node for node in head.nodes if node.parent is None]
    unit = 1 if settings.get("useFileScale", not settings) else space_of(read_scene(head.path)).unit
    return Import(
        names,
        skipped=len(tops) == 1 and not tops[0].is_joint and not settings.get("preserveHierarchy"),
        scale=settings.get("globalScale", 1) / unit,
        human_jaw=jaw[1].decode("utf-8", "replace") if jaw and settings.get("animationType") == HUMANOID else None,
        bakes_axes=bool(settings.get("bakeAxisConversion")),
    )


def _by_univrm(head: Head, settings: dict[str, float]) -> Import:
    """UniVRM, and the UniGLTF that comes with it. No two nodes of an avatar may have one name."""
    names = [node.name if node.name.strip() else str(index) for index, node in enumerate(head.nodes)]
    parents, taken, number = {node.parent for node in head.nodes}, set[str](), 0
    for index, node in enumerate(head.nodes if head.vrm_version is not None else ()):
        name = names[index]
        if name in taken and index not in parents and node.parent is not None:
            name = f"{names[node.parent]}-{name}"
        while name in taken:
            name, number = f"{names[index]}{number}", number + 1
        names[index] = name
        taken.add(name)
    by_x = head.vrm_version == 1 or (head.vrm_version is None and settings["m_reverseAxis"] == 2)
    return Import([name.replace("/", "_") for name in names], mirror=MIRROR_X if by_x else MIRROR_Z)


def _by_gltfast(head: Head, document: Json, settings: dict[str, float]) -> Import:
    """glTFast, which is Unity's own package for glTF."""
    names, taken = [], set[tuple[int | None, str]]()
    for index, (node, source) in enumerate(zip(head.nodes, document.get("nodes", ()), strict=True)):
        mesh = str(document["meshes"][source["mesh"]].get("name", "")) if "mesh" in source else ""
        name = stem = next(one for one in (node.name, mesh, f"Node-{index}") if one.strip())
        number = 0
        while (node.parent, name) in taken:
            name, number = f"{stem}_{number}", number + 1
        names.append(name)
        taken.add((node.parent, name))
    keeps_scene = document.get("animations") or settings.get("sceneObjectCreation") == 1
    nameless = frozenset(index for index in range(len(names)) if not names_on_mesh(document, index))
    return Import(names, len(_roots(head, document)) == 1 and not keeps_scene, full_weight=1, nameless=nameless)


def _by_unitygltf(head: Head, document: Json, settings: dict[str, float]) -> Import:
    """Khronos's UnityGLTF. It takes away each empty object at the top that has only one child."""
    animated = {each["target"].get("node") for one in document.get("animations", ()) for each in one["channels"]}
    level, skipped = _roots(head, document), 0
    while settings["_removeEmptyRootObjects"] and len(level) == 1 and level[0] not in animated:
        top, skipped = document["nodes"][level[0]], skipped + 1
        level = [] if "mesh" in top else top.get("children", [])
    weight = {0.0: 1.0, 1.0: 100.0}.get(settings.get("_option", 0), settings.get("_multiplier", 1))
    names = [node.name or f"GLTFNode{index}" for index, node in enumerate(head.nodes)]
    return Import(names, skipped, weight, unnamed="Morphtarget{}")


def _roots(head: Head, document: Json) -> list[int]:
    listed = document["scenes"][document.get("scene", 0)].get("nodes") if document.get("scenes") else None
    return listed or [index for index, node in enumerate(head.nodes) if node.parent is None]
