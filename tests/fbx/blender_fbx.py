"""Run inside Blender: exports the project's head as FBX, or imports FBX files and reports their deformed vertices."""

import json
import sys
from pathlib import Path

import bpy
import numpy as np

job = json.loads(Path(sys.argv[-1]).read_text("utf-8"))


def clear():
    for items in (bpy.data.objects, bpy.data.actions, bpy.data.meshes, bpy.data.armatures):
        for item in list(items):
            items.remove(item)


def rig_head(path):
    """The head's meshes on a skeleton whose jaw holds the lower face, with an action that opens that jaw."""
    bpy.ops.import_scene.gltf(filepath=path)
    meshes = [item for item in bpy.data.objects if item.type == "MESH" and item.data.shape_keys]
    for mesh in meshes:
        mesh.data.transform(mesh.matrix_world, shape_keys=True)
        mesh.data.materials.clear()  # the pictures would not come along
        mesh.parent = None
        mesh.matrix_world.identity()
    for item in set(bpy.data.objects) - set(meshes):
        bpy.data.objects.remove(item)
    teeth = np.mean([vertex.co for vertex in bpy.data.objects["teeth"].data.vertices], axis=0)
    bpy.ops.object.armature_add(enter_editmode=True)
    skeleton = bpy.context.object
    neck, jaw = skeleton.data.edit_bones[0], skeleton.data.edit_bones.new("Jaw")
    neck.name, neck.head, neck.tail = "Neck", teeth + np.array([0, 0.07, -0.1]), teeth + np.array([0, 0.06, 0])
    jaw.parent, jaw.head, jaw.tail = neck, teeth + np.array([0, 0.06, 0.02]), teeth + np.array([0, 0, -0.03])
    bpy.ops.object.mode_set(mode="OBJECT")
    for mesh in meshes:
        mesh.parent = mesh.modifiers.new("Skin", "ARMATURE").object = skeleton
        low = np.array([vertex.co.z < teeth[2] for vertex in mesh.data.vertices])
        for name, held in (("Neck", ~low), ("Jaw", low)):
            mesh.vertex_groups.new(name=name).add(np.flatnonzero(held).tolist(), 1, "REPLACE")
    for frame, angle in ((1, 0), (5, 0.25), (9, 0)):
        skeleton.pose.bones["Jaw"].rotation_quaternion = (np.cos(angle / 2), np.sin(angle / 2), 0, 0)
        skeleton.pose.bones["Jaw"].keyframe_insert("rotation_quaternion", frame=frame)
    skeleton.animation_data.action.name = "yawn"
    bpy.context.scene.frame_set(1)


def play(case):
    clear()
    scene = bpy.context.scene
    if case.get("importer") == "newer":
        bpy.ops.wm.fbx_import(filepath=case["file"], anim_offset=0)
    else:
        bpy.ops.import_scene.fbx(filepath=case["file"], anim_offset=0)
    frames = []
    for time in case["times"]:
        frame = time * scene.render.fps / scene.render.fps_base
        scene.frame_set(int(frame), subframe=frame % 1)
        frames.append([])
        for item in scene.objects:
            if item.type == "MESH":
                vertices = item.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
                points = np.empty((len(vertices), 3))
                vertices.foreach_get("co", points.ravel())
                matrix = np.array(item.matrix_world)
                placed = points[:: len(points) // 400 + 1] @ matrix[:3, :3].T + matrix[:3, 3]
                frames[-1] += (placed[:, [0, 2, 1]] * (1, 1, -1)).round(6).tolist()  # with Y up
    keys = [block.name for mesh in bpy.data.meshes if mesh.shape_keys for block in mesh.shape_keys.key_blocks]
    return {"frames": frames, "actions": [action.name for action in bpy.data.actions], "shapes": keys}


clear()
if "head" in job:
    rig_head(job["head"])
    for path, options in job["exports"].items():
        bpy.ops.export_scene.fbx(filepath=path, add_leaf_bones=False, use_mesh_modifiers=False, **options)
print("\nREPORT", json.dumps({title: play(case) for title, case in job.get("cases", {}).items()}))
