"""FBX files, binary and ASCII: the container, and the head inside it."""

from lipwright.heads.fbx.animations import read_animations
from lipwright.heads.fbx.geometry import read_surfaces
from lipwright.heads.fbx.head import read_head
from lipwright.heads.fbx.materials import read_appearances

__all__ = ["SUFFIXES", "read_animations", "read_appearances", "read_head", "read_surfaces"]

SUFFIXES = (".fbx",)
