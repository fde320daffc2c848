"""Baking from inside Blender: the character is exported for Lipwright to measure, and the command is run on it."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from . import rigify
from .characters import free_shapes, matching
from .clips import Array, Clip, UnusableError, read_clip

SUBDIVIDERS = ("SUBSURF", "MULTIRES")


def bake(python: str, sound: Path, head: Path, flags: Sequence[str]) -> tuple[Clip, str]:
    """The clip, and what the command had to say. `python` is the one that has Lipwright installed."""
    output = head.with_name("line.json")
    output.unlink(missing_ok=True)
    # Blender's own Python may have set these, and they would break another.
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "PYTHONPATH")}
    command = [python, "-X", "utf8", "-m", "lipwright", "bake", str(sound), "--rig", str(head), "-o", str(output)]
    try:
        done = subprocess.run([*command, *flags], capture_output=True, env=environment, cwd=head.parent, check=False)
    except OSError as error:
        raise UnusableError(
            f"Cannot run {python}: {error.strerror}. In the add-on's preferences, choose the Python that has Lipwright."
        ) from error
    said = done.stderr.decode("utf-8", "replace").replace(str(head), "the character").strip()
    if done.returncode:
        raise UnusableError(said)
    return read_clip(output), "\n".join(said.splitlines()[:-1])  # the last line names the file that was written


def export_head(objects: Sequence[Any], path: Path) -> None:
    if not any(item.type == "MESH" for item in objects):
        raise UnusableError("No character is selected. Select its head or its armature.")
    with ExitStack() as undo:
        if armature := next((item for item in objects if rigify.is_rigify(item) and rigify.poses(item)), None):
            objects = undo.enter_context(_stand_in(armature, objects))
        for shape in free_shapes(objects):
            if shape.id_data.animation_data:  # what an earlier line shows on this frame is not the face at rest
                undo.enter_context(_set(shape, "value", 0))
        # The exporter can take a collection, but not a list, and hidden objects cannot be selected.
        collection = bpy.data.collections.new("Lipwright export")
        undo.callback(bpy.data.collections.remove, collection)
        for item in objects:
            collection.objects.link(item)
        layer = bpy.context.view_layer
        layer.layer_collection.collection.children.link(collection)
        undo.enter_context(_set(layer, "active_layer_collection", layer.layer_collection.children[collection.name]))
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            use_active_collection=True,
            use_active_scene=True,
            export_current_frame=True,
            export_def_bones=bool(armature),
            export_animations=False,
            export_materials="NONE",
            export_morph_normal=False,
        )


@contextmanager
def _set(owner: Any, attribute: str, value: object) -> Iterator[None]:
    before = getattr(owner, attribute)
    setattr(owner, attribute, value)
    try:
        yield
    finally:
        setattr(owner, attribute, before)


@contextmanager
def _stand_in(armature: Any, objects: Sequence[Any]) -> Iterator[list[Any]]:
    """A copy of a Rigify character with a shape key for each pose of its controls, which no export could hold."""
    meshes, shapes = [item for item in objects if item.type == "MESH"], free_shapes(objects)
    with ExitStack() as undo:
        with ExitStack() as plain:
            for modifier in (modifier for item in meshes for modifier in item.modifiers):
                if modifier.type in SUBDIVIDERS:
                    plain.enter_context(_set(modifier, "show_viewport", False))
            for shape in shapes:
                plain.enter_context(_set(shape, "value", 0))
            with rigify.posed(armature, {}):
                copies = [undo.enter_context(_copy(item)) for item in meshes]
                rest = _form(meshes)
                for shape in shapes:
                    with _set(shape, "value", 1):
                        _add_shape(shape.name, copies, _form(meshes) - rest)
            for name, moves in _sampled_poses(armature, meshes).items():
                if not matching(shapes, name):
                    _add_shape(name, copies, moves)
        skeleton = bpy.data.objects.new("Lipwright stand-in", armature.data.copy())
        undo.callback(bpy.data.armatures.remove, skeleton.data)
        skeleton.matrix_world = armature.matrix_world
        for bone in skeleton.data.bones:
            bone.use_deform = bone.name == "head"
        for copy in copies:  # on the head's control alone, so that the clip turns that
            copy.vertex_groups.clear()
            copy.vertex_groups.new(name="head").add(range(len(copy.data.vertices)), 1, "REPLACE")
            copy.modifiers.new("Armature", "ARMATURE").object = skeleton
            copy.parent, copy.matrix_parent_inverse = skeleton, armature.matrix_world.inverted()
        yield [skeleton, *copies]


@contextmanager
def _copy(item: Any) -> Iterator[Any]:
    mesh = bpy.data.meshes.new_from_object(item.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    try:
        copy = bpy.data.objects.new(item.name, mesh)
        copy.matrix_world = item.matrix_world
        copy.shape_key_add(name="Basis")
        yield copy
    finally:
        bpy.data.meshes.remove(mesh)


def _sampled_poses(armature: Any, meshes: Sequence[Any]) -> dict[str, Array]:
    """Shapes are straight and bones move in arcs, so each pose is measured at the size that speech uses."""
    poses, usual = rigify.poses(armature), rigify.USUAL_OPENING

    def form(*names: str) -> Array:
        with rigify.posed(armature, {control: usual * move for name in names for control, move in poses[name].items()}):
            return _form(meshes)

    rest = form()
    moves = {name: (form(name) - rest) / usual for name in poses}
    return moves | {"mouthClose": (form("jawOpen", "mouthClose") - form("jawOpen")) / usual}


def _form(meshes: Sequence[Any]) -> Array:
    """Where the vertices of all the meshes are now."""
    graph = bpy.context.evaluated_depsgraph_get()
    return np.concatenate([_points(item.evaluated_get(graph).data) for item in meshes])


def _add_shape(name: str, copies: Sequence[Any], moves: Array) -> None:
    ends = np.cumsum([3 * len(copy.data.vertices) for copy in copies])
    for copy, its in zip(copies, np.split(moves, ends[:-1]), strict=True):
        if np.abs(its).max(initial=0) > 1e-6 and name not in copy.data.shape_keys.key_blocks:
            shape = copy.shape_key_add(name=name, from_mix=False)
            shape.data.foreach_set("co", _points(copy.data) + its)
            shape.value = 0


def _points(mesh: Any) -> Array:
    points = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", points)
    return points
