"""Poses for a mouth of bones.

Each standard shape is described by how it moves the skin around the lips. The bones are then shifted so that, through
their weights, they come as near to that as they can. This needs no names and suits any number of bones.
"""

import numpy as np

from lipwright.heads.lips import HUMAN_WIDTH, LANDMARKS
from lipwright.model.arrays import Floats, Ints
from lipwright.rigs.solving.survey import NodePose, Survey

_REACH = 0.3  # mouth widths from the lips at which the skin follows by 1/e
_MOST_GAIN = 1.6  # a bone with a weak hold goes at most this much further than the skin should
_LEAST_SHOWN = 0.25  # of a shape, for its pose to be worth having


def lip_poses(survey: Survey, jaw: int | None) -> dict[str, NodePose]:
    """By ARKit's role, for the shapes that these bones can make."""
    body, mouth = survey.body, survey.mouth
    if not mouth or mouth.snout:
        return {}
    holds = body.holds(mouth.landmarks)
    x, y, z = mouth.in_widths(body.centres).T
    marks = mouth.in_widths(mouth.landmarks.of(body.positions))
    on_lips = holds[: LANDMARKS.index("chin")]
    # What carries both the middle and both corners, or the chin, is a skull or a jaw.
    small = (on_lips[[0, -2, -1]].min(axis=0) < 0.6) & (holds[LANDMARKS.index("chin")] < 0.5)
    near = (np.abs(x) < 1) & (np.abs(y) < 0.6) & (z > marks[:, 2].min() - 0.5) & (body.mass > 0)
    bones = [
        node
        for node in np.flatnonzero(small & near & (on_lips.max(axis=0) > 0.03)).tolist()
        if body.head.nodes[node].is_joint and node != jaw
    ]
    if not (np.abs(x[bones]) > 0.12).any():  # bones on the midline alone are the tips of a snout
        return {}
    vertices = np.flatnonzero(body.hold(bones) > 0.01)
    # Each bone's hold, with that of the children that only follow it.
    above = [next((b for b in body.head.lineage(bone)[-2::-1] if b in bones), None) for bone in bones]
    whole = np.stack([body.hold([bone], vertices) for bone in bones], axis=1)
    parents = np.array([[bone == parent for bone in bones] for parent in above], float)
    own = whole - whole @ parents

    on_lips = on_lips[:, bones] - on_lips[:, bones] @ parents
    lower = _lowness(survey, marks, vertices, own, on_lips)
    at_lips = _fields(marks[: len(on_lips)], marks, np.array([0, 1, 0, 1, 0, 1, 0.5, 0.5]))
    # The lips matter more than the cheeks that a broad bone drags along.
    cared = own * (0.1 + np.exp(-np.square(survey.places[vertices, :2] / (0.7, 0.3)).sum(axis=1)))[:, None]
    normal, poses = cared.T @ own, {}
    for role, field in _fields(survey.places[vertices], marks, lower).items():
        shifts = np.linalg.solve(normal + 0.03 * np.diag(normal.diagonal() + 1e-6), cared.T @ field)
        most = _MOST_GAIN * np.linalg.norm(field, axis=1).max()
        shifts *= np.minimum(most / (np.linalg.norm(shifts, axis=1, keepdims=True) + 1e-12), 1)
        if (on_lips @ shifts * at_lips[role]).sum() > _LEAST_SHOWN * np.square(at_lips[role]).sum():
            shifts = (shifts - parents @ shifts) @ mouth.axes * mouth.scale * HUMAN_WIDTH
            moved = np.linalg.norm(shifts, axis=1) > 0.004 * mouth.scale * HUMAN_WIDTH
            poses[role] = {
                b: body.local_move(b, np.zeros(3), s) for b, s, m in zip(bones, shifts, moved, strict=True) if m
            }
    return {role: pose for role, pose in poses.items() if pose}


def _lowness(survey: Survey, marks: Floats, vertices: Ints, own: Floats, on_lips: Floats) -> Floats:
    """How far each vertex belongs to the lower lip. Lips that touch are told apart by the bones that hold them."""
    upper, lower = on_lips[0:6:2].sum(axis=0), on_lips[1:6:2].sum(axis=0)
    sides = own @ ((lower + 0.01) / (upper + lower + 0.02)) / (own.sum(axis=1) + 1e-9)
    x, y, _ = survey.places[vertices].T
    seam = np.interp(np.abs(x), [0, np.abs(marks[6:8, 0]).mean()], [0, marks[6:8, 1].mean()])
    return np.where(np.abs(y - seam) > 0.1, y < seam, sides)


def _fields(places: Floats, marks: Floats, lower: Floats) -> dict[str, Floats]:
    """The move of each vertex, in mouth widths. The sizes are those of the bundled head's shapes, rounded."""
    x, y, z = places.T
    half = max(float(np.abs(marks[6:8, 0]).mean()), 0.1)
    out = np.minimum(np.abs(x) / half, 1) ** 2  # 0 in the middle and 1 at the corners
    seam = out * marks[6:8, 1:].mean(axis=0)[:, None]
    parted = (1 - out) * max(marks[0, 1] - marks[1, 1], 0) / 2
    away = np.maximum(np.abs(x) - half, 0) ** 2 + np.maximum(np.abs(y - seam[0]) - parted, 0) ** 2
    near = np.exp(-(away + np.minimum(z - seam[1] + 0.3, 0) ** 2) / _REACH**2)
    across, middle, upper, zero = x.clip(-half, half) / half, 1 - 0.8 * out, 1 - lower, 0 * x
    fields = {
        "mouthPucker": (-0.17 * across, zero, 0.11 + 0.03 * out),
        "mouthFunnel": (-0.09 * across, 0.09 * middle * (upper - lower), 0.1 + zero),
        "mouthSmile": (0.13 * across, 0.14 * out, -0.09 * out),
        "mouthStretch": (0.16 * across, -0.03 * out, -0.06 * out),
        "mouthFrown": (zero, -0.1 * out, zero),
        "mouthLowerDown": (zero, -0.11 * middle * lower, zero),
        "mouthUpperUp": (zero, 0.09 * middle * upper, zero),
        "mouthRollLower": (zero, 0.02 * middle * lower, -0.15 * middle * lower),
        "mouthPress": (zero, 0.04 * middle * (lower - upper), zero),
    }
    return {role: np.stack(field, axis=1) * near[:, None] for role, field in fields.items()}
