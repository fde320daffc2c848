"""glTF and VRM files: the container, and the head inside it."""

from lipwright.gltf.geometry import read_surfaces, read_transforms
from lipwright.gltf.head import Head, Surface, read_head

__all__ = ["SUFFIXES", "Head", "Surface", "read_head", "read_surfaces", "read_transforms"]

SUFFIXES = (".glb", ".gltf", ".vrm")
