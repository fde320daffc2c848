"""The selected character, and the properties of it that a clip moves."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from mathutils import Quaternion, Vector

from .clips import Array, Channel

ROTATION_OF_MODE = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}


def character(selected: Sequence[Any], scene: Any) -> list[Any]:
    """The selected objects and what belongs with them, since teeth, tongue and eyes are often meshes of their own:
    all that hangs from their armatures or, with no armature, the meshes beside them that lie inside them."""
    roots = {*selected, *(item.find_armature() for item in selected)} - {None}
    meshes = [item for item in scene.objects if item.type == "MESH"]
    roots.update(item for item in meshes if item.find_armature() in roots)
    loose = [item for item in meshes if item.data.shape_keys and not item.find_armature()]
    for head in set(loose) & set(selected):
        roots.update(item for item in loose if item.parent == head.parent and _lies_inside(item, head))
    return sorted({item for root in roots for item in (root, *root.children_recursive)}, key=lambda item: item.name)


def _lies_inside(inner: Any, outer: Any) -> bool:
    """Whether the middle of a smaller object is within the other's bounds."""
    small, large = (
        np.array([item.matrix_world @ Vector(corner) for corner in item.bound_box]) for item in (inner, outer)
    )
    middle = small.mean(axis=0)
    within = (large.min(axis=0) <= middle).all() and (middle <= large.max(axis=0)).all()
    return bool(within and inner.dimensions.length < 0.9 * outer.dimensions.length)


def free_shapes(objects: Iterable[Any]) -> list[Any]:
    """The shape keys that an action can move. One with a driver ignores its keys."""
    shapes = []
    for block in dict.fromkeys(
        item.data.shape_keys for item in objects if item.type == "MESH" and item.data.shape_keys
    ):
        driven = {driver.data_path for driver in block.animation_data.drivers} if block.animation_data else set()
        shapes += [shape for shape in block.key_blocks[1:] if shape.path_from_id("value") not in driven]
    return shapes


def matching(items: Sequence[Any], name: str) -> list[Any]:
    """Exporters add a prefix such as "blendShape1." to names, or drop it, and some change their case."""
    name_alone = name.rpartition(".")[2].lower()
    return (
        [item for item in items if item.name == name]
        or [item for item in items if item.name.rpartition(".")[2].lower() == name.lower()]
        or [item for item in items if item.name.lower() == name_alone]
    )


def rotation_attribute(bone: Any) -> str:
    return ROTATION_OF_MODE.get(bone.rotation_mode, "rotation_euler")


def turning(bone: Any, frames: Array, turns: Iterable[Quaternion]) -> Channel:
    """Keys in the bone's own rotation mode, which its other animation depends on."""
    if bone.rotation_mode == "QUATERNION":
        values = [turn[:] for turn in turns]
    elif bone.rotation_mode == "AXIS_ANGLE":
        values = [(turn.angle, *turn.axis) for turn in turns]
    else:
        values = [turn.to_euler(bone.rotation_mode)[:] for turn in turns]
    return Channel(bone, rotation_attribute(bone), frames, np.array(values))


def shape_channels(shapes: Sequence[Any], name: str, keys: dict[str, Any]) -> list[Channel]:
    values = np.array(keys["values"])[:, None]
    return [Channel(shape, "value", keys["frames"], values) for shape in matching(shapes, name)]


def bone_channels(armature: Any, name: str, keys: dict[str, Any]) -> list[Channel]:
    channels = []
    for bone in matching(armature.pose.bones, name):
        if not any(rule.type == "COPY_TRANSFORMS" and not rule.mute and rule.influence for rule in bone.constraints):
            channels.append(turning(bone, keys["frames"], turns_of(keys)))
            if "translations" in keys:
                shifts = np.array(keys["translations"]) / armature.matrix_world.median_scale
                channels.append(Channel(bone, "location", keys["frames"], shifts))
    return channels


def turns_of(keys: dict[str, Any]) -> list[Quaternion]:
    return [Quaternion((w, x, y, z)) for x, y, z, w in keys["rotations"]]
