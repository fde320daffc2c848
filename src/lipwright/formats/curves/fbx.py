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
from lipwright.model.arrays import Bools, Floats, Ints
from lipwright.model.clip import Clip


class _Timing:
    """Importers sample a take at the file's own frame rate, which is often 24. A closure that lies between two of
    those frames would never show, so it is held until the nearer one."""

    def __init__(self, clip: Clip, fps: float) -> None:
        self._times = times = clip.times
        starts, ends = np.flatnonzero(np.diff(clip.contacts, prepend=False, append=False)).reshape(-1, 2).T
        before, after = np.floor(times[ends - 1] * fps + 1e-3) / fps, np.ceil(times[starts] * fps - 1e-3) / fps
        early, hidden = times[starts] - before < after - times[ends - 1], before < after
        frames, reached = np.where(early, starts, ends - 1), np.where(early, before, after)
        hidden &= (reached > 0) & (reached < clip.duration)
        self._frames, self._reached = frames[hidden], reached[hidden]
        # The frames that the holds pass over, and then those on either side, which keep the curve near the bake.
        low, high = np.sort([self._reached, times[self._frames]], axis=0)
        first, last = np.searchsorted(times, low - 1e-6), np.searchsorted(times, high + 1e-6)
        self._covered = np.zeros(len(times), bool)
        for start, stop in zip(first, last, strict=True):
            self._covered[start:stop] = ~clip.contacts[start:stop]
        self._beside = np.concatenate([first - 1, last]).clip(0, len(times) - 1)

    def keys(self, frames: Ints, contacts: Bools) -> tuple[Floats, Ints]:
        """The times of a curve's keys, and the frame that each shows."""
        if not (len(self._frames) and contacts.any()):
            return self._times[frames], frames
        frames = np.concatenate([frames, self._frames, self._beside])
        frames = frames[~self._covered[frames]]
        seconds, places = np.unique(np.concatenate([self._reached, self._times[frames]]), return_index=True)
        return seconds, np.concatenate([self._frames, frames])[places]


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
    motion, timing = motion_of(clip), _Timing(clip, scene.fps)
    keys = key_frames(motion.weights, motion.contacts, options)
    meshes = {track.node: scene.models[track.node] for track in motion.shapes if track.node is not None}
    channels = {(node, one.name): one for node, model in meshes.items() for one in channels_of(model)[::-1]}
    # Two nodes can show one mesh, whose shapes must not be keyed twice.
    shapes = {(one.owner, one.property): t.curve for t in motion.shapes if (one := channels[t.node or 0, t.name])}
    for (owner, name), curve in shapes.items():
        seconds, frames = timing.keys(keys[curve], motion.contacts[:, curve])
        yield Driven(owner, name, {f"d|{name}": Curve(seconds, 100 * motion.weights[frames, curve])})
    for index, track in enumerate(motion.bones):
        yield from _bone(scene, track, timing, motion.bone_weights[:, index], motion.bone_contacts[:, index], options)


def _bone(
    scene: Scene, track: BoneTrack, timing: _Timing, weights: Floats, contacts: Bools, options: Options
) -> Iterator[Driven]:
    assert track.joint.node is not None
    model, count = scene.models[track.joint.node], len(weights)
    translations = np.tile(track.rest.translation, (count, 1)) if track.translations is None else track.translations
    rotations = np.tile(track.rest.rotation, (count, 1)) if track.rotations is None else track.rotations
    moved, eulers = to_file(space_of(scene), model, translations, rotations)
    # Players draw straight lines between Euler angles. Near gimbal lock those swing far, and need more keys.
    judged = np.hstack([weights, np.radians(eulers - eulers[0]) / WIDEST_TURN])
    seconds, frames = timing.keys(key_frames(judged[:, None], contacts, options)[0], contacts)
    # Blender makes a bone's place and turn from all of its curves together, so both are always keyed.
    for name, values in (("Lcl Translation", moved), ("Lcl Rotation", eulers)):
        yield Driven(model, name, {axis: Curve(seconds, values[frames, n]) for n, axis in enumerate(AXES)})
