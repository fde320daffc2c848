"""Run inside Blender: imports each case's head and clips, and reports the shapes and the jaw at the given frames."""

import json
import sys
from pathlib import Path

import bpy
import numpy as np

if not hasattr(np, "bool"):
    np.bool = bool  # Blender 3.4's glTF importer uses an alias that NumPy dropped for a while
cases, add_on = sys.argv[sys.argv.index("--") + 1 :]


def start(fps):
    for items in (bpy.data.objects, bpy.data.actions):
        for item in list(items):
            items.remove(item)
    scene = bpy.context.scene
    scene.sequence_editor_clear()
    scene.render.fps = fps
    return scene


def play(case):
    scene = start(case["fps"])
    bpy.ops.import_scene.gltf(filepath=case["head"])
    for item in scene.objects:
        item.select_set(item.name == "Head")
        for bone in item.pose.bones if item.pose else ():
            bone.rotation_mode = case.get("rotation_mode", "QUATERNION")
            if case.get("keyed"):
                bone.location.z = 0.01 * (bone.name == "Jaw")
                for attribute in ("location", "rotation_quaternion"):
                    bone.keyframe_insert(attribute, frame=10)
    try:
        for frame, path in case["clips"]:
            scene.frame_set(frame)
            bpy.ops.import_anim.lipwright(filepath=path)
    except RuntimeError as error:
        return {"error": str(error)}
    editor = scene.sequence_editor
    strips = (editor.strips if hasattr(editor, "strips") else editor.sequences) if editor else []
    sounds = [
        [Path(strip.sound.filepath).name, strip.frame_final_start, strip.frame_final_duration] for strip in strips
    ]
    if "fbx" in case:
        scene.frame_start = 1
        bpy.ops.export_scene.fbx(
            filepath=case["fbx"],
            bake_anim_use_nla_strips=False,
            bake_anim_use_all_actions=False,
            bake_anim_simplify_factor=0,
        )
        start(case["fps"])
        bpy.ops.import_scene.fbx(filepath=case["fbx"], anim_offset=0)
    # Where a skinned mesh's node is animated, the importer names its object after the mesh.
    meshes = {item.name.partition("Mesh")[0]: item for item in scene.objects if item.type == "MESH"}
    poses = {name: {} for name in meshes}
    for frame in case["frames"]:
        scene.frame_set(int(frame), subframe=frame % 1)
        for name, item in meshes.items():
            for shape in item.data.shape_keys.key_blocks if item.data.shape_keys else ():
                poses[name].setdefault(shape.name, []).append(shape.value)
        points = meshes["Head"].evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
        x, y, z = meshes["Head"].matrix_world @ points[0].co
        poses["Head"].setdefault("chin", []).append([x, z, -y])  # in glTF's axes
    return {"poses": poses, "sounds": sounds, "end": scene.frame_end}


bpy.ops.preferences.addon_install(filepath=add_on)
bpy.ops.preferences.addon_enable(module="lipwright_clip")
report = {title: play(case) for title, case in json.loads(Path(cases).read_text("utf-8")).items()}
print("\nREPORT", json.dumps(report))
