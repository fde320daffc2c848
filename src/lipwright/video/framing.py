"""Where the camera stands to show a head's face."""

from collections.abc import Sequence

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.head import Head, Surface
from lipwright.model.rig import FaceFrame, Rig

# In heights of the face, and tuned: the view's centre above the mouth, its reach from there to the top of the picture,
# and how far behind the lips the head turns.
_CENTRE, _REACH, _DEPTH = 0.24, 0.72, 0.4
MOUTH_HEIGHT = -_CENTRE / _REACH  # in the view


def view_of(rig: Rig, head: Head, surfaces: Sequence[Surface]) -> Floats:
    """The matrix that puts the face at the origin, looking along +Z, with one unit to the top of the picture."""
    frame = rig.frame or _whole(head, surfaces)
    _, up, forward = frame.axes
    view = np.eye(4)
    view[:3, :3] = frame.axes / (_REACH * frame.height)
    view[:3, 3] = -view[:3, :3] @ (frame.mouth + frame.height * (_CENTRE * up - _DEPTH * forward))
    return view


def transformed(matrix: Floats, points: Floats) -> Floats:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def _whole(head: Head, surfaces: Sequence[Surface]) -> FaceFrame:
    """All of a model whose mouth was not found. VRM 0 looks along -Z, and other models along +Z."""
    points = np.concatenate([surface.positions for surface in surfaces])
    low, high = points.min(axis=0), points.max(axis=0)
    axes = np.diag([-1.0, 1, -1] if head.vrm_version == 0 else [1.0, 1, 1])
    height = float(max(high - low)) or 1.0
    return FaceFrame((low + high) / 2 - height * (_CENTRE * axes[1] - _DEPTH * axes[2]), axes, height)
