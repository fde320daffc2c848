"""Rotations: see `lipwright.heads.transforms`."""

from lipwright.heads.transforms import relative, slerp, turned
from lipwright.model.rotations import to_matrices as rotation_matrix

__all__ = ["relative", "rotation_matrix", "slerp", "turned"]
