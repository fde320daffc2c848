"""Run inside Blender: presses the add-on's Bake button as an animator would, and reports what the scene shows."""

import json
import runpy
import sys
from pathlib import Path

import bpy
import numpy as np

add_on, head_file, sound, text, deforming_clip = sys.argv[sys.argv.index("--") + 1 :]
build_rigify = runpy.run_path(str(Path(__file__).with_name("blender_rigify.py")))["build"]
scene = bpy.context.scene
FRAMES = range(1, 130)


def start():
    for items in (bpy.data.objects, bpy.data.actions):
        for item in list(items):
            items.remove(item)
    scene.sequence_editor_clear()
    scene.timeline_markers.clear()
    scene.lipwright.sound, scene.lipwright.text = "", text


def select(wanted):
    for item in scene.objects:
        item.select_set(item == wanted)


def over_time(measure):
    return [(scene.frame_set(frame), measure())[1] for frame in FRAMES]


def strips_of(block):
    return [
        strip for track in block.animation_data.nla_tracks if track.name != "Lipwright pose" for strip in track.strips
    ]


def curves_of(action):
    return action.layers[0].strips[0].channelbags[0].fcurves


def bake():
    try:
        bpy.ops.anim.lipwright_bake()
    except RuntimeError as error:
        return str(error)


def shape_keys():
    start()
    bpy.ops.import_scene.gltf(filepath=head_file)
    meshes = [item for item in scene.objects if item.type == "MESH" and item.data.shape_keys]
    head = max(meshes, key=lambda item: len(item.data.shape_keys.key_blocks))
    block, shapes = head.data.shape_keys, head.data.shape_keys.key_blocks
    select(head)
    found = {"no_sound": bake()}
    for frame, value in ((1, 0.5), (5, 0), (50, 0)):
        shapes["jawOpen"].value = value
        shapes["jawOpen"].keyframe_insert("value", frame=frame)
    shapes["mouthPucker"].value, theirs = 0.3, block.animation_data.action
    strip = scene.sequence_editor_create().strips.new_sound("voice", sound, 1, 20)
    objects = sorted(bpy.data.objects.keys())
    assert not bake()
    found["jaw"], found["pucker"] = (over_time(lambda n=n: shapes[n].value) for n in ("jawOpen", "mouthPucker"))
    found["their_keys"] = [point.co[:] for point in curves_of(theirs)[0].keyframe_points]
    found["leftovers"] = sorted({*bpy.data.objects.keys()} - {*objects})

    strip.frame_start = 30
    strip.frame_final_end = 70
    assert not bake()
    found["moved"] = [(s.frame_start, s.frame_end, s.mute) for s in strips_of(block)]
    found["moved_jaw"] = over_time(lambda: shapes["jawOpen"].value)
    found["markers"] = sorted((marker.frame, marker.name) for marker in scene.timeline_markers)
    found["strip_markers"] = sorted((m.frame, m.name) for m in strips_of(block)[0].action.pose_markers)
    curves_of(strips_of(block)[0].action)[0].keyframe_points[1].co.y = 0.77
    assert not bake()
    found["after_edit"] = sorted(s.mute for s in strips_of(block))
    return found


def rigify(upgraded):
    start()
    head, rig, (above, below) = build_rigify(head_file, upgraded)

    def gap():
        vertices = head.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
        return 1000 * (vertices[above].co.z - vertices[below].co.z)

    def keyed():
        return sorted({curve.data_path.split('"')[1] for s in strips_of(rig) for curve in curves_of(s.action)})

    def width():
        return 1000 * (rig.pose.bones["DEF-lip.T.L.001"].tail - rig.pose.bones["DEF-lip.T.R.001"].tail).length

    select(rig)
    scene.frame_set(1)
    scene.lipwright.sound = sound
    objects = len(bpy.data.objects)
    error = bake()
    assert not error, error
    found = {"gap": over_time(gap), "width": over_time(width), "keyed": keyed()}
    found["leftovers"] = len(bpy.data.objects) - objects

    rig.animation_data_clear()
    bones = rig.pose.bones
    scene.frame_set(1)
    bpy.ops.import_anim.lipwright(filepath=deforming_clip)
    scene.frame_set(11)
    found["followed"] = {
        "keyed": keyed(),
        "jaw": np.degrees(bones["jaw_master"].rotation_quaternion.angle),
        "lip": (1000 * (bones["DEF-lip.B.L"].head - bones["DEF-lip.B.L"].bone.head_local))[:],
    }
    return found


bpy.ops.preferences.addon_install(filepath=add_on)
bpy.ops.preferences.addon_enable(module="lipwright_clip")
scene.render.fps = 30
print("\nREPORT", json.dumps({"shapes": shape_keys(), "legacy": rigify(False), "upgraded": rigify(True)}))
