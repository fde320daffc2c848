"""A file's named animations, read as poses of a head."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from lipwright.heads.transforms import as_quaternion, as_vector
from lipwright.model.arrays import Floats
from lipwright.model.head import AnimatedPose, Head, OnDemand, Posture, Transform

MOST_MOMENTS = 240  # that are compared in search of an animation's fullest
SHIFT_PER_RADIAN = 0.05  # metres: about how far a turn of one radian carries a lip


class Keyed(NamedTuple):
    """The keys of one property of one node, in the units and axes of its `Head`."""

    node: int
    kind: Literal["translation", "rotation", "scale", "weight"]
    times: Floats
    values: Floats  # a row per key
    shape: str = ""


Animations = Mapping[str, Sequence[Keyed]]


def as_poses(head: Head, source: Head, animations: Animations) -> Mapping[str, AnimatedPose]:
    """`source` is the character in the file that holds the animations, which may be the head itself."""
    joints_last = sorted(range(len(head.nodes)), key=lambda index: head.nodes[index].is_joint)
    named = {head.nodes[index].name: index for index in joints_last}
    ours = {index: index if source is head else named.get(node.name) for index, node in enumerate(source.nodes)}

    def pose(name: str) -> AnimatedPose:
        curves = [
            keyed._replace(node=node)
            for keyed in animations[name]
            if (node := ours[keyed.node]) is not None
            and len(keyed.times)
            and (keyed.kind != "weight" or keyed.shape in head.nodes[node].shapes)
        ]
        times = np.unique(np.concatenate([np.zeros(0 if curves else 1), *(keyed.times for keyed in curves)]))
        times = times[np.linspace(0, len(times) - 1, min(len(times), MOST_MOMENTS)).round().astype(int)]
        sampled = [_sampled(keyed, times) for keyed in curves]
        distances = sum(map(_distances, curves, sampled), np.zeros(len(times)))
        first, fullest = (_posture(head, curves, [rows[at] for rows in sampled]) for at in (0, distances.argmax()))
        return AnimatedPose(first, fullest)

    return OnDemand(animations, pose)


def _sampled(keyed: Keyed, times: Floats) -> Floats:
    values = np.array(keyed.values, float)
    if keyed.kind == "rotation":  # q and -q are one rotation, and blending them would pass through nothing
        values[1:] *= np.cumprod(np.where((values[1:] * values[:-1]).sum(axis=1) < 0, -1, 1))[:, None]
    return np.column_stack([np.interp(times, keyed.times, column) for column in values.T])


def _distances(keyed: Keyed, rows: Floats) -> Floats:
    gain = {"translation": 1 / SHIFT_PER_RADIAN, "rotation": 2.0}.get(keyed.kind, 1.0)
    return gain * np.linalg.norm(rows - rows[0], axis=1)


def _posture(head: Head, curves: Sequence[Keyed], values: Sequence[Floats]) -> Posture:
    bones: dict[int, Transform] = {}
    shapes = {}
    for keyed, value in zip(curves, values, strict=True):
        bone = bones.get(keyed.node, head.nodes[keyed.node].rest)
        if keyed.kind == "weight":
            shapes[keyed.node, keyed.shape] = float(value[0])
        elif keyed.kind == "rotation":
            bones[keyed.node] = bone._replace(rotation=as_quaternion(value))
        elif keyed.kind == "translation":
            bones[keyed.node] = bone._replace(translation=as_vector(value))
        else:
            bones[keyed.node] = bone._replace(scale=as_vector(value))
    return Posture(bones, shapes)
