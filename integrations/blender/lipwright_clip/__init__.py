"""Blender add-on: makes the selected character speak a sound strip, a sound file or a baked clip."""

import json
import math
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, PointerProperty, StringProperty
from bpy_extras.io_utils import ImportHelper

from . import baking, rigify, strips
from .characters import bone_channels, character, free_shapes, shape_channels
from .clips import Channel, Clip, UnusableError, at_scene_rate, hidden_closures, read_clip
from .strips import Placement

bl_info = {
    "name": "Lipwright",
    "description": "Make the selected character speak a sound strip, a sound file or a Lipwright clip",
    "author": "Lipwright",
    "version": (2, 0, 0),
    "blender": (3, 4, 0),
    "location": "3D Viewport > Sidebar > Lipwright, and File > Import > Lipwright clip (.json)",
    "category": "Animation",
}

INSTALLED = Path(__file__).with_name("installed.json")  # `lipwright blender` adds it to the add-on
Warn = Callable[[str], None]


def channels_of(clip: Clip, objects: Sequence[Any]) -> tuple[list[Channel], list[str]]:
    """What the clip moves on this character, and the names of its tracks that move nothing."""
    shapes, armatures = free_shapes(objects), [item for item in objects if item.type == "ARMATURE"]
    by_name = {name: shape_channels(shapes, name, keys) for name, keys in clip["shapes"].items()}
    for name, keys in clip["bones"].items():
        by_name[name] = [
            channel
            for armature in armatures
            if not (rigify.is_rigify(armature) and name.startswith(rigify.INNER_PREFIXES))
            for channel in bone_channels(armature, name, keys)
        ]
    channels = [channel for found in by_name.values() for channel in found]
    lacking = [name for name, found in by_name.items() if not found]
    for armature in filter(rigify.is_rigify, armatures):
        tracks = ({name: clip[kind][name] for name in lacking if name in clip[kind]} for kind in ("shapes", "bones"))
        found, served = rigify.channels(armature, *tracks)
        channels, lacking = channels + found, [name for name in lacking if name not in served]
    return list({(channel.owner, channel.attribute): channel for channel in channels}.values()), lacking


def put(clip: Clip, objects: Sequence[Any], scene: Any, where: Placement, warn: Warn) -> None:
    channels, lacking = channels_of(clip, objects)
    if not channels:
        raise UnusableError(
            f"Nothing selected has the clip's shape keys or bones ({', '.join(lacking[:3])}...). "
            "Select the character, or bake the line with the Lipwright panel."
        )
    rate = scene.render.fps / scene.render.fps_base
    scale = rate / clip["fps"]
    closures = hidden_closures(clip["contacts"], scale)
    words = [(word["text"], round(where.start + word["start"] * rate)) for word in clip.get("words", ())]
    channels = [at_scene_rate(channel, scale, closures) for channel in channels]
    hidden = strips.add_line(scene, channels, words, where, clip["interpolation"])
    scene.frame_end = max(scene.frame_end, math.ceil(min(where.start + clip["duration"] * rate, where.shown[1])))
    if lacking:
        warn(f"Left out, since the character lacks them, or drivers or constraints hold them: {', '.join(lacking)}.")
    if hidden:
        warn(f"Your active action hides the line on {', '.join(hidden)}. Move its strip above the action in the NLA.")


class Reporting:
    """An operator that tells of what it cannot use."""

    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012 (Blender takes only a set)
    report: Callable[[set[str], str], None]
    run: Callable[[Any, list[Any]], None]

    def execute(self, context: Any) -> set[str]:
        try:
            self.run(context.scene, character(context.selected_objects, context.scene))
        except UnusableError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        context.scene.frame_set(context.scene.frame_current)
        return {"FINISHED"}

    def warn(self, message: str) -> None:
        self.report({"WARNING"}, message)

    def add_sound(self, scene: Any, path: Path) -> None:
        try:
            strips.add_sound(scene, path.resolve(strict=True), scene.frame_current)
        except (OSError, RuntimeError):
            self.warn(f"Cannot open the voice, {path}. Add it in the sequencer.")


class ImportClip(Reporting, bpy.types.Operator, ImportHelper):
    """Put a Lipwright clip on the selected character, from the current frame"""

    bl_idname = "import_anim.lipwright"
    bl_label = "Import Lipwright clip"

    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})
    use_sound: BoolProperty(name="Sound strip", description="Add the voice to the sequencer", default=True)

    def run(self, scene: Any, objects: list[Any]) -> None:
        path = Path(self.filepath)
        clip = read_clip(path)
        put(clip, objects, scene, Placement(clip["name"], scene.frame_current), self.warn)
        if self.use_sound and clip["audio"]:
            self.add_sound(scene, path.parent / clip["audio"])


class Bake(Reporting, bpy.types.Operator):
    """Make the selected character speak the sound file or, with no file, the selected sound strips"""

    bl_idname = "anim.lipwright_bake"
    bl_label = "Bake"

    def run(self, scene: Any, objects: list[Any]) -> None:
        asked, python = scene.lipwright, bpy.context.preferences.addons[__name__].preferences.python
        flags = [f"--fps={scene.render.fps / scene.render.fps_base}"]
        flags += [f"--{name}={value}" for name in ("text", "language", "expression") if (value := getattr(asked, name))]
        with tempfile.TemporaryDirectory() as folder:
            file = Path(bpy.path.abspath(asked.sound))
            lines = [(file, Placement(file.stem, scene.frame_current))] if asked.sound else _chosen(scene, Path(folder))
            if asked.text and len(lines) > 1:
                raise UnusableError("The transcript is for one line. Clear it, or select one sound strip.")
            baking.export_head(objects, head := Path(folder, "character.glb"))
            sounds = dict.fromkeys(sound for sound, _ in lines)
            baked = {sound: baking.bake(bpy.path.abspath(python), sound, head, flags) for sound in sounds}
        for sound, where in lines:
            put(baked[sound][0], objects, scene, where, self.warn)
        for notes in filter(None, (notes for _, notes in baked.values())):
            self.warn(notes)
        if asked.sound:
            self.add_sound(scene, file)


def _chosen(scene: Any, folder: Path) -> list[tuple[Path, Placement]]:
    """The selected sound strips, or the only one."""
    every = strips.sound_strips(scene)
    chosen = every if len(every) == 1 else [strip for strip in every if strip.select]
    if not chosen:
        raise UnusableError("There is no sound to speak. Choose a sound file, or select strips in the sequencer.")
    lines = []
    for number, strip in enumerate(chosen):
        path = Path(bpy.path.abspath(strip.sound.filepath, library=strip.sound.library))
        if strip.sound.packed_file:
            (path := folder / f"{number}{path.suffix}").write_bytes(strip.sound.packed_file.data)
        shown = strip.frame_final_start, strip.frame_final_end
        lines.append((path, Placement(strip.name, strip.frame_start, shown, strip.name)))
    return lines


class Request(bpy.types.PropertyGroup):
    sound: StringProperty(name="Sound", description="Leave empty to use the selected sound strips", subtype="FILE_PATH")
    text: StringProperty(name="Transcript", description="What is said. It makes the lips more exact, and marks words")
    language: StringProperty(name="Language", description="Of the transcript, if it is not English: fr, ja, pt-BR")
    expression: StringProperty(name="Expression", description="For example smile, or angry:0.5")


class Panel(bpy.types.Panel):
    bl_idname = "VIEW3D_PT_lipwright"
    bl_label = bl_category = "Lipwright"
    bl_space_type, bl_region_type = "VIEW_3D", "UI"

    def draw(self, context: Any) -> None:
        for name in Request.__annotations__:
            self.layout.prop(context.scene.lipwright, name)
        self.layout.operator(Bake.bl_idname, icon="SPEAKER")


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __name__

    python: StringProperty(
        name="Python",
        description="The Python that has Lipwright installed",
        subtype="FILE_PATH",
        default=json.loads(INSTALLED.read_bytes())["python"],
    )

    def draw(self, _context: Any) -> None:
        self.layout.prop(self, "python")


CLASSES = (ImportClip, Bake, Request, Panel, Preferences)


def menu_item(menu: Any, _context: Any) -> None:
    menu.layout.operator(ImportClip.bl_idname, text="Lipwright clip (.json)")


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    bpy.types.Scene.lipwright = PointerProperty(type=Request)
    bpy.types.TOPBAR_MT_file_import.append(menu_item)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_import.remove(menu_item)
    del bpy.types.Scene.lipwright
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
