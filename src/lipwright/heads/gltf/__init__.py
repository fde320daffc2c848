"""glTF and VRM files: the container, and the head inside it."""

from lipwright.heads.gltf.animations import read_animations
from lipwright.heads.gltf.geometry import read_surfaces
from lipwright.heads.gltf.head import read_head
from lipwright.heads.gltf.materials import read_appearances
from lipwright.heads.transforms import read_transforms

__all__ = ["SUFFIXES", "read_animations", "read_appearances", "read_head", "read_surfaces", "read_transforms"]

SUFFIXES = (".glb", ".gltf", ".vrm")
