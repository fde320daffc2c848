"""glTF and VRM files: the container, and the head inside it."""

from lipwright.heads.gltf.geometry import read_surfaces, read_transforms
from lipwright.heads.gltf.head import read_head

__all__ = ["SUFFIXES", "read_head", "read_surfaces", "read_transforms"]

SUFFIXES = (".glb", ".gltf", ".vrm")
