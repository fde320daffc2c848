"""Users' characters: their files, their geometry and their lips."""

from lipwright.heads.reading import SUFFIXES, read_appearances, read_head, read_poses, read_surfaces
from lipwright.heads.transforms import read_transforms

__all__ = ["SUFFIXES", "read_appearances", "read_head", "read_poses", "read_surfaces", "read_transforms"]
