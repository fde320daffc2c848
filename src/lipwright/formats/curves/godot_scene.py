"""Where Godot 4's importers put a glTF, VRM or FBX file's nodes, and what they call them."""

import re
from typing import NamedTuple

from lipwright.formats.curves import godot_vrm
from lipwright.heads.fbx.head import skins_of
from lipwright.heads.gltf.container import read_gltf, understanding
from lipwright.heads.gltf.head import names_on_mesh
from lipwright.heads.transforms import top_down
from lipwright.model.head import Head

SKELETON = "Skeleton3D"


def shape_name(name: str) -> str:
    return name.replace(":", "_")


def bone_name(name: str) -> str:
    return re.sub("[:/]", "_", name) or "bone"


def node_name(name: str) -> str:
    return re.sub('[.:@/"%]', "_", name)


class _Source(NamedTuple):
    """What the importer needs to know beyond the tree."""

    skins: list[list[int]]  # the joints of each
    skinned: dict[int, int]  # each skinned mesh, and a joint of its skin
    kinds: dict[int, str]  # what each node is called if it has no name, in the order in which names are given out
    single_root: bool = False
    nameless: frozenset[int] = frozenset()  # the meshes whose shapes Godot finds no names for


def _gltf_source(head: Head) -> _Source:
    document = read_gltf(head.path).document
    with understanding(head.path):
        nodes = dict(enumerate(document.get("nodes", ())))
        skins = [[range(len(nodes))[joint] for joint in skin["joints"]] for skin in document.get("skins", ())]
        is_avatar = godot_vrm.is_avatar(head)
        return _Source(
            skins + [list(head.humanoid.values())] * is_avatar,
            {index: skins[node["skin"]][0] for index, node in nodes.items() if "skin" in node and "mesh" in node},
            {
                index: "Mesh" if "mesh" in node else "Camera" if "camera" in node else "Node"
                for index, node in nodes.items()
            },
            "GODOT_single_root" in document.get("extensionsUsed", ()),
            frozenset(() if is_avatar else (index for index in nodes if not names_on_mesh(document, index))),
        )


def _fbx_source(head: Head) -> _Source:
    """Every bone joins a skeleton, whether or not it holds a mesh. Nodes are named level by level."""
    skins = skins_of(head)
    levels = top_down([node.parent for node in head.nodes])
    return _Source(
        [*skins.values(), *([index] for index, node in enumerate(head.nodes) if node.is_joint)],
        {index: joints[0] for index, joints in skins.items()},
        {index: "Mesh" if head.nodes[index].shapes else "Node" for level in levels for index in level},
    )


class ImportedScene:
    """Joints become the bones of a Skeleton3D, which takes the meshes that it deforms as its children."""

    def __init__(self, head: Head) -> None:
        self._head, self._source = head, _fbx_source(head) if head.kind == "fbx" else _gltf_source(head)
        is_avatar = godot_vrm.is_avatar(head)
        self._skeleton = godot_vrm.SKELETON if is_avatar else SKELETON
        self._bones = self._find_bones()
        self._names = self._name_nodes() | (godot_vrm.profile_names(head) if is_avatar else {})

    def shape(self, node: int, name: str) -> str:
        nameless = node in self._source.nameless
        return f"morph_{self._head.nodes[node].shapes.index(name)}" if nameless else shape_name(name)

    def mesh(self, node: int) -> list[str]:
        """As `path`, to the MeshInstance3D of a node."""
        if node in self._source.skinned:
            return [*self.path(self._source.skinned[node]), node_name(self._names[node])]
        # A bone that has a mesh gets a BoneAttachment3D of its own name to carry it.
        return self.path(node) + [node_name(self._names[node])] * 2 * (node in self._bones)

    def path(self, node: int) -> list[str]:
        """The names from the imported scene's root down to a node. For a bone, down to its skeleton."""
        names, line = [], self._head.lineage(node)
        for parent, child in zip([-1, *line], line, strict=False):
            if child in self._bones:
                names += [self._skeleton] * (parent not in self._bones)
            elif parent in self._bones:  # a BoneAttachment3D comes between
                names += [node_name(self._names[child if self._head.kind == "fbx" else parent]), self._names[child]]
            elif not (self._source.single_root and child == 0):
                names.append(self._names[child])
        return names

    def bone(self, node: int) -> str | None:
        return self._names[node] if node in self._bones else None

    def _find_bones(self) -> set[int]:
        """The joints, and the nodes that link them."""
        bones: set[int] = set()
        for skin in self._source.skins:
            lines = [self._head.lineage(joint) for joint in skin]
            shared = sum(len(set(level)) == 1 for level in zip(*lines, strict=False))
            bones.update(skin, *(line[shared:] for line in lines))
        for line in [self._head.lineage(bone) for bone in bones]:
            bones.update(line[next(depth for depth, node in enumerate(line) if node in bones) :])
        return bones

    def _name_nodes(self) -> dict[int, str]:
        """A name that is taken gets a number, from 2. In an FBX file the bones have the first choice."""
        names, taken, nodes = {}, {SKELETON}, self._head.nodes
        others = [index for index in self._source.kinds if index not in self._bones]
        bones = sorted(self._bones, key=self._head.lineage)
        numbers: dict[str, int] = {}
        if self._head.kind == "fbx":  # and then its skins, which are all called Skin
            taken |= {"RootNode", *(f"Skin{n + 1}" if n else "Skin" for n in range(len(self._source.skinned)))}
        for index in bones + others if self._head.kind == "fbx" else others + bones:
            is_bone = index in self._bones
            name = wanted = (
                bone_name(nodes[index].name) if is_bone else node_name(nodes[index].name) or self._source.kinds[index]
            )
            stem = wanted + "_" * is_bone
            while name in taken:
                numbers[stem] = numbers.get(stem, 1) + 1
                name = f"{stem}{numbers[stem]}"
            names[index] = name
            taken.add(name)
        return names
