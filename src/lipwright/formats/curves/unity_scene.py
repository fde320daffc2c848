"""What Unity's importers make of a character's file: the paths of its nodes, its axes and its range of weights."""

import re
from typing import NamedTuple

from lipwright.heads.gltf.container import read_gltf
from lipwright.media.files import MEGABYTE, read_bytes
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Head

# Unity is left-handed. Its importers mirror X, except that UniVRM mirrors Z for VRM 0.
MIRROR_X, MIRROR_Z = (-1, 1, 1), (1, 1, -1)
_KEEPS_TOP_NODE = re.compile(rb"^ *preserveHierarchy: 1", re.MULTILINE)
_UNIGLTF = re.compile(rb"^ *m_reverseAxis: (\d)", re.MULTILINE)  # its setting: 0 is the default, which is Z, and 2 is X


class Import(NamedTuple):
    full_weight: float
    mirror: tuple[int, int, int]
    skipped: int  # the levels at the top of the file's tree that become the character's own object


def import_of(head: Head | None) -> Import:
    """By each importer's defaults, unless the file lies in a Unity project and its .meta file says otherwise."""
    if not head:
        return Import(100, MIRROR_X, 0)
    if head.vrm_version is not None:
        return Import(100, MIRROR_Z if head.vrm_version == 0 else MIRROR_X, 0)
    meta = head.path.with_name(f"{head.path.name}.meta")
    settings = read_bytes(meta, limit=50 * MEGABYTE) if meta.is_file() else b""
    if head.kind == "fbx":
        tops = [node for node in head.nodes if node.parent is None]
        return Import(100, MIRROR_X, len(tops) == 1 and not tops[0].is_joint and not _KEEPS_TOP_NODE.search(settings))
    if axis := _UNIGLTF.search(settings):
        return Import(100, MIRROR_X if axis[1] == b"2" else MIRROR_Z, 0)
    # glTFast, which is Unity's own importer for glTF.
    tops = [node for node in head.nodes if node.parent is None]
    return Import(1, MIRROR_X, len(tops) == 1 and not read_gltf(head.path).document.get("animations"))


def path_of(head: Head, node: int, imported: Import) -> list[str]:
    """The names from the character's object down to a node."""
    names = [head.nodes[index].name for index in head.lineage(node)[imported.skipped :]]
    if bad := [name for name in names if not name or "/" in name]:
        raise LipwrightError(
            f"A Unity path cannot pass through the node {bad[0]!r} of {head.path}. "
            "Give that node a name with no slash in it."
        )
    return names
