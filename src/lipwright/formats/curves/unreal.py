"""A take as the Live Link Face app records it, which Unreal's Live Link Face Importer makes a Level Sequence of."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipwright.formats.numbers import fixed, rows_of
from lipwright.formats.options import Options
from lipwright.model.arrays import Floats
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig

# The importer guesses the rate: 60 if any timecode's frame is above 30, and otherwise 30.
FPS, MIN_FRAMES = 60, 32

_SIDES = ("Left", "Right")
_EYE = ("Blink", "LookDown", "LookIn", "LookOut", "LookUp", "Squint", "Wide")


def _pairs(*stems: str) -> list[str]:
    return [stem + side for stem in stems for side in _SIDES]


COLUMNS = (
    *(f"Eye{move}{side}" for side in _SIDES for move in _EYE),
    *("JawForward", "JawRight", "JawLeft", "JawOpen"),
    *("MouthClose", "MouthFunnel", "MouthPucker", "MouthRight", "MouthLeft"),
    *_pairs("MouthSmile", "MouthFrown", "MouthDimple", "MouthStretch"),
    *("MouthRollLower", "MouthRollUpper", "MouthShrugLower", "MouthShrugUpper"),
    *_pairs("MouthPress", "MouthLowerDown", "MouthUpperUp", "BrowDown"),
    *("BrowInnerUp", *_pairs("BrowOuterUp"), "CheekPuff", *_pairs("CheekSquint", "NoseSneer"), "TongueOut"),
    *(part + axis for part in ("Head", "LeftEye", "RightEye") for axis in ("Yaw", "Pitch", "Roll")),
)


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    (clip,) = clips
    table = np.zeros((len(clip.weights), len(COLUMNS)), np.float32)
    curves = clip.curves
    for control, place in places_of(clip.rig).items():  # two halves of a shape that ARKit has whole share a place
        table[:, place] = np.maximum(table[:, place], curves[control])
    table = _resampled(table, clip)
    frames = np.arange(len(table))
    fields = np.stack([frames // (3600 * FPS), frames // (60 * FPS) % 60, frames // FPS % 60, frames % FPS], axis=1)
    timecodes = np.stack([fields // 10 + ord("0"), fields % 10 + ord("0"), np.full_like(fields, ord(":"))], axis=2)
    rows = rows_of(
        timecodes.astype(np.uint8).reshape(len(table), -1)[:, :-1], f".000,{len(COLUMNS)},", fixed(table, ","), end="\n"
    )
    return {path: ",".join(["Timecode", "BlendShapeCount", *COLUMNS]).encode("ascii") + b"\n" + rows}


def places_of(rig: Rig) -> dict[str, int]:
    """Which of `COLUMNS` carries each control that has one. A rig that would lose its speech is refused."""
    known = {name.lower(): place for place, name in enumerate(COLUMNS)}
    roles = {control: rig.roles.get(control, control).lower() for control in rig.controls if control not in rig.bones}
    mouth = {control for pose in rig.drives.values() for control in pose} & roles.keys() - rig.mixing.upper_face
    if "jawopen" not in roles.values() or any(roles[control] not in known for control in mouth):
        raise LipwrightError(
            f"Live Link Face carries ARKit's shapes, and {rig.name} speaks through others. Use --rig arkit."
        )
    return {control: known[role] for control, role in roles.items() if role in known}


def _resampled(table: Floats, clip: Clip) -> Floats:
    count = max(math.ceil(clip.duration * FPS - 1e-6) + 1, MIN_FRAMES)
    position = np.minimum(np.arange(count) * clip.fps / FPS, len(table) - 1)
    before = position.astype(int)
    after, share = np.minimum(before + 1, len(table) - 1), (position - before).astype(np.float32)[:, None]
    resampled = table[before] * (1 - share) + table[after] * share
    # A closure that falls between two of the new frames takes the nearer one whole.
    contacts = np.flatnonzero(clip.contacts)
    resampled[np.rint(contacts * FPS / clip.fps).astype(int)] = table[contacts]
    return resampled
