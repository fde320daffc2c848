"""Blender add-on: puts a Lipwright clip on the selected character, with its sound."""

import json
import math
from collections import defaultdict
from pathlib import Path

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty
from bpy_extras.io_utils import ImportHelper
from mathutils import Quaternion, Vector

bl_info = {
    "name": "Lipwright clip",
    "description": "Put a Lipwright clip on the selected character's shape keys and bones, with its sound",
    "author": "Lipwright",
    "version": (1, 0, 0),
    "blender": (3, 4, 0),
    "location": "File > Import > Lipwright clip (.json)",
    "category": "Import-Export",
}

FORMAT, VERSION = "lipwright-clip", 1
INTERPOLATIONS = {"linear": "LINEAR", "nearest": "CONSTANT"}
MARK = "lipwright"  # a custom property of the bones and strips that are ours
NEAR = 0.02  # frames; Blender takes two keys that are about this close for one


class UnusableError(Exception):
    """Its message is for the user."""


def read_clip(path):
    remedy = "Write one with: lipwright bake line.wav -o line.json"
    try:
        clip = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UnusableError(f"Cannot read {path.name} as a Lipwright clip ({error}). {remedy}") from error
    if not isinstance(clip, dict) or clip.get("format") != FORMAT:
        raise UnusableError(f"{path.name} is not a Lipwright clip. {remedy}")
    if clip["version"] > VERSION:
        raise UnusableError(f"{path.name} is from a newer Lipwright. Install the add-on that came with it.")
    return clip


def character(selected, scene):
    """The selected objects and what belongs with them, since teeth, tongue and eyes are often meshes of their own:
    all that hangs from their armatures or, with no armature, the meshes beside them that lie inside them."""
    roots = {*selected, *(item.find_armature() for item in selected)} - {None}
    loose = [
        item for item in scene.objects if item.type == "MESH" and item.data.shape_keys and not item.find_armature()
    ]
    for head in set(loose) & set(selected):
        roots.update(item for item in loose if item.parent == head.parent and lies_inside(item, head))
    return sorted({item for root in roots for item in (root, *root.children_recursive)}, key=lambda item: item.name)


def lies_inside(inner, outer):
    """Whether the middle of a smaller object is within the other's bounds."""
    small, large = (
        np.array([item.matrix_world @ Vector(corner) for corner in item.bound_box]) for item in (inner, outer)
    )
    middle = small.mean(axis=0)
    within = (large.min(axis=0) <= middle).all() and (middle <= large.max(axis=0)).all()
    return within and inner.dimensions.length < 0.9 * outer.dimensions.length


def matching(items, name):
    """Exporters add a prefix such as "blendShape1." to names, and some change their case."""
    exact = [item for item in items if item.name == name]
    return exact or [item for item in items if item.name.rpartition(".")[2].lower() == name.lower()]


def channels(clip, objects):
    """Each (owner, property, frames of the clip, a row of values per frame) that the clip moves."""
    meshes = {item.data.shape_keys for item in objects if item.type == "MESH"} - {None}
    for name, keys in clip["shapes"].items():
        for mesh in meshes:
            for shape in matching(mesh.key_blocks[1:], name):
                yield shape, "value", keys["frames"], np.array(keys["values"])[:, None]
    for name, keys in clip["bones"].items():
        for armature in (item for item in objects if item.type == "ARMATURE"):
            for bone in matching(armature.pose.bones, name):
                attribute, values = rotations(bone, [Quaternion((w, x, y, z)) for x, y, z, w in keys["rotations"]])
                if keys["role"] == "headBone" and is_taken(bone, attribute):
                    continue
                yield bone, attribute, keys["frames"], np.array(values)


def is_taken(bone, attribute):
    """Whether the animator has posed or keyed a bone. A nod is not worth their work."""
    if bone.get(MARK):
        return False
    data = bone.id_data.animation_data
    keyed = data and (data.nla_tracks or (data.action and curves_of(bone.id_data)[bone.path_from_id(attribute)]))
    return bool(keyed) or bone.matrix_basis.to_quaternion().angle > 1e-3


def rotations(bone, turns):
    """In the bone's own rotation mode, which its other animation depends on."""
    if bone.rotation_mode == "QUATERNION":
        return "rotation_quaternion", [turn[:] for turn in turns]
    if bone.rotation_mode == "AXIS_ANGLE":
        return "rotation_axis_angle", [(turn.angle, *turn.axis) for turn in turns]
    return "rotation_euler", [turn.to_euler(bone.rotation_mode)[:] for turn in turns]


def hidden_closures(contacts, scale):
    """The closures that no whole frame of the scene would show, as that frame and the clip's frame to show on it."""
    runs = np.split(contacts, np.flatnonzero(np.diff(contacts) > 1) + 1) if contacts else []
    hidden = (run[len(run) // 2] for run in runs if math.ceil(run[0] * scale - 1e-6) > run[-1] * scale + 1e-6)
    return {round(frame * scale): frame for frame in hidden}


def at_scene_rate(frames, values, scale, closures):
    """Key times in the scene's frames, and their values."""
    times = np.array(frames) * scale
    if not closures:
        return times, values
    # The closure's neighbours are pinned too, or moving it would bend a long line that passes through it.
    shown = {
        frame + side: (frame + side) / scale for frame in closures for side in (-1, 1) if frame + side >= 0
    } | closures
    kept = ~(np.isin(np.rint(times), list(shown)) & (np.abs(times - np.rint(times)) < NEAR))
    added = np.column_stack([np.interp(list(shown.values()), frames, column) for column in values.T])
    times = np.concatenate([times[kept], list(shown)])
    order = np.argsort(times)
    return times[order], np.concatenate([values[kept], added])[order]


def curves_of(block):
    """The F-curves of a data block's action, by path. Since Blender 4.4 they lie in layers."""
    data = block.animation_data
    if hasattr(data, "action_slot"):
        bags = (strip.channelbag(data.action_slot) for layer in data.action.layers for strip in layer.strips)
        found = [curve for bag in bags if bag for curve in bag.fcurves]
    else:
        found = data.action.fcurves
    curves = defaultdict(list)
    for curve in found:
        curves[curve.data_path].append(curve)
    return curves


def insert_keys(owner, attribute, times, values, interpolation):
    """Replace the keys in the clip's span, and leave those of other lines alone."""
    owner.keyframe_insert(attribute, frame=times[0])  # makes the action and the curves, in any version of Blender
    for curve in curves_of(owner.id_data)[owner.path_from_id(attribute)]:
        points = curve.keyframe_points
        for index in reversed(range(len(points))):
            if times[0] - NEAR <= points[index].co.x <= times[-1] + NEAR:
                points.remove(points[index], fast=True)
        kept = len(points)
        points.add(len(times))
        for point, time, value in zip(
            points[kept:], times.tolist(), values[:, curve.array_index].tolist(), strict=True
        ):
            point.co = point.handle_left = point.handle_right = (time, value)
            point.interpolation = interpolation
        curve.update()


def add_sound(scene, path, start):
    editor = scene.sequence_editor_create()
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences
    for strip in strips:
        if strip.type == "SOUND" and strip.get(MARK) == f"{start} {path}":
            return
    strip = strips.new_sound(path.stem, str(path), max((strip.channel for strip in strips), default=0) % 100 + 1, start)
    strip[MARK] = f"{start} {path}"  # so that importing a line again does not double its voice
    scene.sync_mode = "AUDIO_SYNC"


class ImportClip(bpy.types.Operator, ImportHelper):
    """Put a Lipwright clip on the selected character, from the current frame"""

    bl_idname = "import_anim.lipwright"
    bl_label = "Import Lipwright clip"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012 (Blender takes only a set)

    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})
    use_sound: BoolProperty(name="Sound strip", description="Add the voice to the sequencer", default=True)

    def execute(self, context):
        try:
            self.put(Path(self.filepath), context.scene, context.selected_objects)
        except UnusableError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}

    def put(self, path, scene, selected):
        clip = read_clip(path)
        if clip["cues"]:
            raise UnusableError(f"{path.name} holds a 2D mouth. Bake it with your character as the rig.")
        found = list(channels(clip, character(selected, scene)))
        if not found:
            names = ", ".join([*clip["shapes"], *clip["bones"]][:3])
            raise UnusableError(
                f"Nothing selected has the clip's shape keys or bones ({names}...). "
                "Select the character, or export it as .glb and bake with --rig character.glb."
            )
        start, scale = scene.frame_current, scene.render.fps / scene.render.fps_base / clip["fps"]
        closures = hidden_closures(clip["contacts"], scale)
        for owner, attribute, frames, values in found:
            times, values = at_scene_rate(frames, values, scale, closures)
            insert_keys(owner, attribute, start + times, values, INTERPOLATIONS[clip["interpolation"]])
            if isinstance(owner, bpy.types.PoseBone):
                owner[MARK] = True
        scene.frame_end = max(scene.frame_end, start + math.ceil(clip["duration"] * clip["fps"] * scale))
        moved = {owner.name.rpartition(".")[2].lower() for owner, *_ in found}
        if lacking := [
            name for name in (*clip["shapes"], *clip["bones"]) if name.rpartition(".")[2].lower() not in moved
        ]:
            self.report(
                {"WARNING"}, f"Left out, as the character lacks them or animates them already: {', '.join(lacking)}."
            )
        if self.use_sound and clip["audio"]:
            try:
                add_sound(scene, (path.parent / clip["audio"]).resolve(strict=True), start)
            except (OSError, RuntimeError):
                self.report({"WARNING"}, f"Cannot open the voice, {clip['audio']}. Add it in the sequencer.")


def menu_item(menu, _context):
    menu.layout.operator(ImportClip.bl_idname, text="Lipwright clip (.json)")


def register():
    bpy.utils.register_class(ImportClip)
    bpy.types.TOPBAR_MT_file_import.append(menu_item)


def unregister():
    bpy.types.TOPBAR_MT_file_import.remove(menu_item)
    bpy.utils.unregister_class(ImportClip)
