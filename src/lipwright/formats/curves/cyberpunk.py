"""Lip-sync clips added to an animation set that WolvenKit exported from Cyberpunk 2077 (.anims.glb)."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipwright.formats.keys import reduce_keys
from lipwright.formats.options import Options
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.gltf.container import Gltf, Json, read_gltf, understanding
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError

FPS = 30
MAX_SECONDS = 600  # a key's time is stored in 16 bits of its clip's length
# A joint's rest value for each path, and how it is keyed. The game's own clips interpolate only rotations.
_PATHS = {"translation": ((0, 0, 0), "STEP"), "rotation": ((0, 0, 0, 1), "LINEAR"), "scale": ((1, 1, 1), "STEP")}


def clip_name(ruid: int, gender: str = "f") -> str:
    return f"{gender}_{ruid:016X}"


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    """A copy of `options.into` with the clips added. One that has the name of an old clip takes its place."""
    if not options.into:
        raise LipwrightError(
            f"{path} needs the joints and the track order of a lip-sync set from your own game. "
            "Export one with WolvenKit and pass it: --into speaker.anims.glb"
        )
    source = read_gltf(options.into)
    builder = Builder(source)
    with understanding(source.path):
        skin = face_skin(source)
        tracks = [name.lower() for name in skin["extras"]["trackNames"]]
        samplers, channels = _joints_at_rest(builder, skin["joints"])
        animations = {animation.get("name"): animation for animation in source.document.get("animations", ())}
    names = [_name_of(clip) for clip in clips]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise LipwrightError(f"Two lines for {path} would both be the clip {twice}. Give each its own RUID or gender.")
    for name, clip in zip(names, clips, strict=True):
        _check(clip, tracks, source.path)
        # WolvenKit takes a clip's length from its joints, and loses the face's keys after their last.
        times = builder.add_accessor(clip.times[[0, -1]].astype(np.float32), bounds=True)
        animations[name] = {
            "name": name,
            "samplers": [{"input": times, **sampler} for sampler in samplers],
            "channels": channels,
            "extras": _extras(clip, tracks, options.tolerance),
        }
    builder.document["animations"] = list(animations.values())
    return {path: builder.glb()}


def face_skin(source: Gltf) -> Json:
    """The skin of an exported set, whose extras name the rig's tracks."""
    with understanding(source.path):
        for skin in source.document.get("skins", ()):
            if "lipsyncenvelope" in map(str.lower, skin.get("extras", {}).get("trackNames") or ()):
                return skin
    raise LipwrightError(
        f"{source.path} does not name the tracks of a face. Export an .anims file from the game's "
        "localization\\<language>\\lipsync folder with a current WolvenKit, and do not save it from another program."
    )


def _name_of(clip: Clip) -> str:
    """The game's voice files end in their clip's name, and a line's id may be its bare RUID."""
    if match := re.search(r"(?:^|[\W_])([fm])_([0-9a-f]{16})$", clip.name.lower()):
        return clip_name(int(match[2], 16), match[1])
    if (match := re.fullmatch("(?:([fm])_)?([0-9]{1,20})", clip.name.lower())) and 0 < int(match[2]) < 2**64:
        return clip_name(int(match[2]), match[1] or "f")
    raise LipwrightError(
        f"The game finds a clip by its line's RUID, and the name {clip.name!r} holds none. Name the line like "
        "f_18272F36BE47A000 or 1740411693169090560, or list it in a table for `lipwright cyberpunk`."
    )


def _check(clip: Clip, tracks: Sequence[str], source: Path) -> None:
    if clip.fps != FPS:
        raise LipwrightError(f"The game plays lip sync at {FPS} frames a second, not {clip.fps:g}. Use --fps {FPS}.")
    if not 0 < clip.times[-1] <= MAX_SECONDS:
        raise LipwrightError(f"{clip.name} lasts {clip.times[-1]:.0f} s. Give a line of up to {MAX_SECONDS} s.")
    if missing := [control for control in clip.rig.controls if control.lower() not in tracks]:
        raise LipwrightError(
            f"{source} has no track for {len(missing)} controls of the rig {clip.rig.name}, such as {missing[0]}. "
            "Use --rig cyberpunk, or a rig file that names only this set's tracks."
        )


def _joints_at_rest(builder: Builder, joints: Sequence[int]) -> tuple[list[Json], list[Json]]:
    """Samplers without their times, and channels. On import WolvenKit subtracts the rest pose, which leaves nothing."""
    samplers: list[Json] = []
    channels: list[Json] = []
    shared: dict[tuple[object, ...], int] = {}
    for joint in joints:
        node = builder.document["nodes"][joint]
        if "matrix" in node:
            raise ValueError("a joint that is given as a matrix cannot be animated")
        for path, (default, interpolation) in _PATHS.items():
            value = node.get(path, default)
            if (key := (path, *value)) not in shared:
                shared[key] = len(samplers)
                output = builder.add_accessor(np.array([value, value], np.float32))
                samplers.append({"output": output, "interpolation": interpolation})
            channels.append({"sampler": shared[key], "target": {"node": joint, "path": path}})
    if not channels:
        raise ValueError("its skin has no joints")
    return samplers, channels


def _extras(clip: Clip, tracks: Sequence[str], tolerance: float) -> Json:
    """Version 5 of WolvenKit's schema. Every track of the rig is in one of the two lists of keys."""
    indices = np.array([tracks.index(control.lower()) for control in clip.rig.controls])
    order = [column for column in indices.argsort() if np.ptp(clip.weights[:, column])]
    constants = dict.fromkeys(range(len(tracks)), 0.0) | dict(
        zip(indices.tolist(), clip.weights[0].tolist(), strict=True)
    )
    keys = []
    if order:
        weights = clip.weights[:, order]
        columns, frames = reduce_keys(weights, clip.contacts, tolerance).T.nonzero()
        times, values = clip.times[frames].astype(np.float32), weights[frames, columns].astype(float).round(4) + 0.0
        keys = list(zip(indices[order][columns].tolist(), times.tolist(), values.tolist(), strict=True))
    moving = set(indices[order].tolist())
    return {
        "schema": {"type": "wkit.cp2077.gltf.anims", "version": 5},
        "animationType": "AdditiveFromRefPose",
        "rootMotionType": "None",
        "frameClamping": False,
        "frameClampingStartFrame": -1,
        "frameClampingEndFrame": -1,
        "numExtraJoints": 0,
        "numExtraTracks": 0,
        "constTrackKeys": [
            {"trackIndex": index, "time": 0.0, "value": value}
            for index, value in constants.items()
            if index not in moving
        ],
        "trackKeys": [{"trackIndex": index, "time": time, "value": value} for index, time, value in keys],
        "fallbackFrameIndices": [],
        "optimizationHints": {"preferSIMD": False, "maxRotationCompression": 1, "simdQuantizationBits": 0},
    }
