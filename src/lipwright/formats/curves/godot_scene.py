"""Where Godot 4's importer puts a glTF file's nodes, and what it calls them."""

import re

from lipwright.heads.gltf.container import read_gltf, understanding
from lipwright.model.head import Head

SKELETON = "Skeleton3D"


def shape_name(name: str) -> str:
    return name.replace(":", "_")


def bone_name(name: str) -> str:
    return re.sub("[:/]", "_", name) or "bone"


def node_name(name: str) -> str:
    return re.sub('[.:@/"%]', "_", name)


class ImportedScene:
    """Joints become the bones of a Skeleton3D, which takes the meshes that it deforms as its children."""

    def __init__(self, head: Head) -> None:
        document = read_gltf(head.path).document
        self._head, self._nodes, self._skins = head, document.get("nodes", ()), document.get("skins", ())
        with understanding(head.path):
            self._single_root = "GODOT_single_root" in document.get("extensionsUsed", ())
            self._bones = self._find_bones()
            self._names = self._name_nodes()
            self._skinned = {  # each skinned mesh, and a bone of its skeleton
                index: self._skins[node["skin"]]["joints"][0]
                for index, node in enumerate(self._nodes)
                if "skin" in node and "mesh" in node
            }

    def mesh(self, node: int) -> list[str]:
        """As `path`, to the MeshInstance3D of a node."""
        if node in self._skinned:
            return [*self.path(self._skinned[node]), self._names[node]]
        # A bone that has a mesh gets a BoneAttachment3D of its own name to carry it.
        return self.path(node) + [node_name(self._names[node])] * 2 * (node in self._bones)

    def path(self, node: int) -> list[str]:
        """The names from the imported scene's root down to a node. For a bone, down to its skeleton."""
        names, line = [], self._head.lineage(node)
        for parent, child in zip([-1, *line], line, strict=False):
            if child in self._bones:
                names += [SKELETON] * (parent not in self._bones)
            elif parent in self._bones:  # a BoneAttachment3D comes between
                names += [node_name(self._names[parent]), self._names[child]]
            elif not (self._single_root and child == 0):
                names.append(self._names[child])
        return names

    def bone(self, node: int) -> str | None:
        return self._names[node] if node in self._bones else None

    def _find_bones(self) -> set[int]:
        """The joints, and the nodes that link them."""
        bones: set[int] = set()
        for skin in self._skins:
            lines = [self._head.lineage(joint) for joint in skin["joints"]]
            shared = sum(len(set(level)) == 1 for level in zip(*lines, strict=False))
            bones.update(skin["joints"], *(line[shared:] for line in lines))
        for line in [self._head.lineage(bone) for bone in bones]:
            bones.update(line[next(depth for depth, node in enumerate(line) if node in bones) :])
        return bones

    def _name_nodes(self) -> dict[int, str]:
        """A name that is taken gets a number, from 2."""
        names, nodes, bones = {}, _Names(""), _Names("_")
        nodes.claim(SKELETON)
        for index, node in enumerate(self._head.nodes):
            if index not in self._bones:
                kind = (
                    "Mesh" if "mesh" in self._nodes[index] else "Camera" if "camera" in self._nodes[index] else "Node"
                )
                names[index] = nodes.claim(node_name(node.name) or kind)
        bones.taken |= nodes.taken
        for index in sorted(self._bones, key=self._head.lineage):
            names[index] = bones.claim(bone_name(self._head.nodes[index].name))
        return names


class _Names:
    def __init__(self, separator: str) -> None:
        self.taken: set[str] = set()
        self._separator = separator
        self._numbers: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self.taken:
            self._numbers[wanted] = self._numbers.get(wanted, 1) + 1
            name = f"{wanted}{self._separator}{self._numbers[wanted]}"
        self.taken.add(name)
        return name
