"""An artist's poses of bones, from named animations in the head's file or in a second one."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from lipwright import heads
from lipwright.heads.body import Body
from lipwright.heads.transforms import as_vector
from lipwright.model.head import AnimatedPose, Head, Posture, Transform
from lipwright.model.rig import BoneMove
from lipwright.model.rotations import inverse, multiply, to_vectors
from lipwright.rigs.roles import find_roles
from lipwright.rigs.solving.survey import NodePose

_OF_POSES = re.compile(r"lip|vis[ei]m|phonem|mouth|speech|talk|fac(e|ial)|pose", re.I)
_LEAST_VISEMES = 3  # fewer could be a chance likeness of names
_MOST_FILES = 3
_OF_THE_MOUTH = ("viseme_", "phone_", "mouth", "jaw")


def files_beside(head: Head) -> list[Path]:
    """The files in the head's folder whose names say that they hold poses of a mouth."""
    with suppress(OSError):
        files = [path for path in head.path.parent.iterdir() if path.suffix.lower() in heads.SUFFIXES]
        return sorted(path for path in files if path.name != head.path.name and _OF_POSES.search(path.stem))[
            :_MOST_FILES
        ]
    return []


def named_poses(
    body: Body, skull: int | None, path: Path | None, *, every: bool = False
) -> tuple[dict[str, NodePose], dict[str, str]]:
    """The poses of the animations that have standard names (or of `every` one), and their roles."""
    animations = heads.read_poses(body.head, path)
    roles = find_roles([tuple(animations)])
    if not every and sum(role.startswith(_OF_THE_MOUTH) for role in roles.values()) < _LEAST_VISEMES:
        return {}, {}
    silence = next((animations[name].first for name, role in roles.items() if role == "viseme_sil"), None)
    names = animations if every else roles
    poses = {name: pose for name in names if (pose := pose_of(body, skull, animations[name], silence))}
    return poses, {name: role for name, role in roles.items() if name in poses}


def pose_of(body: Body, skull: int | None, animation: AnimatedPose, silence: Posture | None = None) -> NodePose:
    """What an animation does to the face: from its first moment to its fullest, or from rest if it holds one pose."""
    # Exporters key every bone, and the body is not ours to move.
    face = body.family([skull]) if skull is not None else np.ones(len(body.mass), bool)
    face[[] if skull is None else skull] = False
    fullest = Posture({node: at for node, at in animation.fullest.bones.items() if face[node]}, {})
    return _change(body, animation.first.bones, fullest) or _change(body, silence.bones if silence else {}, fullest)


def _change(body: Body, start: Mapping[int, Transform], end: Posture) -> NodePose:
    if not end.bones:
        return {}
    nodes = list(end.bones)
    before, after = [start.get(node) or body.place(node) for node in nodes], list(end.bones.values())
    turns = to_vectors(multiply(inverse([at.rotation for at in before]), [at.rotation for at in after]))
    origins = np.array([at.translation for at in before])
    shifts = np.array([at.translation for at in after]) - origins
    moved = (np.abs(turns).max(axis=1) > 1e-3) | (
        np.abs(shifts).max(axis=1) > 1e-4 * np.abs(origins).max(axis=1) + 1e-9
    )
    rows = np.flatnonzero(moved).tolist()
    return {nodes[row]: BoneMove(as_vector(turns[row]), as_vector(shifts[row])) for row in rows}
