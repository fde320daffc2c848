"""One way to read a character, whatever kind of file holds it."""

from collections.abc import Mapping
from pathlib import Path

from lipwright.heads import fbx, gltf
from lipwright.heads.animations import as_poses
from lipwright.heads.files import check_triangles
from lipwright.model.head import AnimatedPose, Appearance, Head, Surface

SUFFIXES = (*gltf.SUFFIXES, *fbx.SUFFIXES)  # in lower case


def read_head(path: Path) -> Head:
    return fbx.read_head(path) if path.suffix.lower() in fbx.SUFFIXES else gltf.read_head(path)


def read_surfaces(head: Head) -> tuple[Surface, ...]:
    check_triangles(head.path, head.triangles)
    return fbx.read_surfaces(head) if head.kind == "fbx" else gltf.read_surfaces(head)


def read_appearances(head: Head) -> tuple[Appearance, ...]:
    """One for each of the head's surfaces, in their order."""
    check_triangles(head.path, head.triangles)
    return fbx.read_appearances(head) if head.kind == "fbx" else gltf.read_appearances(head)


def read_poses(head: Head, path: Path | None = None) -> Mapping[str, AnimatedPose]:
    """The named animations of the head's file, or of a second file whose nodes are matched to the head's by name."""
    source = read_head(path) if path else head
    return as_poses(head, source, fbx.read_animations(source) if source.kind == "fbx" else gltf.read_animations(source))
