"""The user's binary FBX file with takes added."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from lipwright.formats.options import Options
from lipwright.formats.tracks import WIDEST_TURN, BoneTrack, distinct_names, key_frames, motion_of, one_head
from lipwright.heads.fbx.animations import AXES
from lipwright.heads.fbx.head import channels_of
from lipwright.heads.fbx.scene import Scene, read_scene, understanding
from lipwright.heads.fbx.takes import Curve, Driven, Take, with_takes
from lipwright.heads.fbx.transforms import space_of, to_file
from lipwright.model.arrays import Bools, Floats
from lipwright.model.clip import Clip


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    scene = read_scene(one_head(clips, path).path)
    # Two colons would end the class that FBX puts before a name.
    names = distinct_names(clips, path, lambda name: name.replace("::", "_").replace("\0", "_"))
    with understanding(scene.path):
        takes = [
            Take(name, clip.duration, list(_driven(scene, clip, options)), options.interpolation == "nearest")
            for name, clip in zip(names, clips, strict=True)
        ]
        return {path: with_takes(scene, takes)}


def _driven(scene: Scene, clip: Clip, options: Options) -> Iterator[Driven]:
    motion, times = motion_of(clip), clip.times
    keys = key_frames(motion.weights, motion.contacts, options)
    meshes = {track.node: scene.models[track.node] for track in motion.shapes if track.node is not None}
    channels = {(node, one.name): one for node, model in meshes.items() for one in channels_of(model)[::-1]}
    # Two nodes can show one mesh, whose shapes must not be keyed twice.
    shapes = {(one.owner, one.property): t.curve for t in motion.shapes if (one := channels[t.node or 0, t.name])}
    for (owner, name), curve in shapes.items():
        frames = keys[curve]
        yield Driven(owner, name, {f"d|{name}": Curve(times[frames], 100 * motion.weights[frames, curve])})
    for index, track in enumerate(motion.bones):
        yield from _bone(scene, track, times, motion.bone_weights[:, index], motion.bone_contacts[:, index], options)


def _bone(
    scene: Scene, track: BoneTrack, times: Floats, weights: Floats, contacts: Bools, options: Options
) -> Iterator[Driven]:
    assert track.joint.node is not None
    model, count = scene.models[track.joint.node], len(times)
    translations = np.tile(track.rest.translation, (count, 1)) if track.translations is None else track.translations
    rotations = np.tile(track.rest.rotation, (count, 1)) if track.rotations is None else track.rotations
    moved, eulers = to_file(space_of(scene), model, translations, rotations)
    # Players draw straight lines between Euler angles. Near gimbal lock those swing far, and need more keys.
    judged = np.hstack([weights, np.radians(eulers - eulers[0]) / WIDEST_TURN])
    (frames,) = key_frames(judged[:, None], contacts, options)
    # Blender makes a bone's place and turn from all of its curves together, so both are always keyed.
    for name, values in (("Lcl Translation", moved), ("Lcl Rotation", eulers)):
        yield Driven(model, name, {axis: Curve(times[frames], values[frames, n]) for n, axis in enumerate(AXES)})
