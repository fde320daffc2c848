"""Run inside Blender: builds a Rigify character from a head, with no shape keys, so that only its controls move it."""

import addon_utils
import bpy
import numpy as np
from mathutils import Matrix

LIMBS = ("shoulder", "thigh", "pelvis", "breast")
LOWER = ("DEF-lip.B", "DEF-chin", "DEF-jaw")


def points(items):
    return np.array([item.co for item in items])


def generate(upgraded):
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_human_metarig_add()
    metarig = bpy.context.object
    bpy.ops.object.mode_set(mode="EDIT")
    bones = metarig.data.edit_bones
    for bone in [bone for bone in bones if any(b.name.startswith(LIMBS) for b in (bone, *bone.parent_recursive))]:
        bones.remove(bone)
    bpy.ops.object.mode_set(mode="OBJECT")
    if upgraded:
        bpy.ops.pose.rigify_upgrade_face()
    bpy.ops.pose.rigify_generate()
    bpy.data.objects.remove(metarig)
    return bpy.context.object


def build(head_file, upgraded=False):
    """Returns the head's object, and a vertex on each side of the parting of its lips."""
    bpy.ops.import_scene.gltf(filepath=head_file)
    meshes = [item for item in bpy.context.scene.objects if item.type == "MESH" and item.data.shape_keys]
    head = max(meshes, key=lambda item: len(item.data.shape_keys.key_blocks))
    world, rest = head.matrix_world.copy(), points(head.data.vertices)
    moves = {shape.name: points(shape.data) - rest for shape in head.data.shape_keys.key_blocks}
    head.shape_key_clear()
    head.modifiers.clear()
    head.vertex_groups.clear()
    head.parent = None
    for item in [item for item in bpy.context.scene.objects if item != head]:
        bpy.data.objects.remove(item)
    head.data.transform(world)
    head.matrix_world, head.name = Matrix(), "Head"

    rig = generate(upgraded)
    rest = points(head.data.vertices)
    corner = rest[np.linalg.norm(moves["mouthSmileLeft"], axis=1).argmax()]
    wanted = np.array(rig.data.bones["DEF-lip.T.L.001"].tail_local)
    scale = wanted[0] / corner[0]
    head.data.transform(Matrix.Translation(wanted - corner * scale) @ Matrix.Scale(scale, 4))
    rest = points(head.data.vertices)

    drop = np.linalg.norm(moves["jawOpen"], axis=1)
    near = np.linalg.norm(rest - np.array(rig.data.bones["DEF-lip.B.L"].head_local), axis=1)
    lower = np.clip(drop / drop[near < 0.02].max() * 2 - 0.5, 0, 1)
    skin(head, rig, rest, lower)
    closing = np.linalg.norm(moves["mouthClose"], axis=1) * (np.abs(rest[:, 0]) < 1e-3) * (near < 0.025)
    below = int(np.argmax(np.where((lower > 0.9) & (closing > 0), rest[:, 2], -np.inf)))
    above = int(np.argmin(np.where(lower < 0.1, np.linalg.norm(rest - rest[below], axis=1), np.inf)))
    return head, rig, (above, below)


def skin(head, rig, rest, lower):
    """Each vertex follows the nearest bones on its own side of the mouth."""
    wanted = (*LOWER, "DEF-lip.T", "DEF-cheek", "DEF-nose", "DEF-forehead", "DEF-spine")
    bones = [bone for bone in rig.data.bones if bone.name.startswith(wanted) and bone.name != "DEF-jaw_master"]
    starts, ends = (np.array([getattr(bone, end) for bone in bones]) for end in ("head_local", "tail_local"))
    along = ((rest[:, None] - starts) * (ends - starts)).sum(2) / np.square(ends - starts).sum(1)
    distances = np.linalg.norm(rest[:, None] - starts - along.clip(0, 1)[..., None] * (ends - starts), axis=2)
    pull = (distances + 1e-4) ** -4
    is_lower = np.array([bone.name.startswith(LOWER) for bone in bones])
    sides = ((pull * is_lower, lower), (pull * ~is_lower, 1 - lower))
    weights = sum(held / held.sum(1, keepdims=True) * share[:, None] for held, share in sides)
    for bone, column in zip(bones, weights.T, strict=True):
        group = head.vertex_groups.new(name=bone.name)
        for vertex in np.flatnonzero(column > 0.02).tolist():
            group.add([vertex], column[vertex], "REPLACE")
    head.modifiers.new("Armature", "ARMATURE").object = head.parent = rig
