"""A take as the Live Link Face app records it, which Unreal's Live Link Face Importer makes a Level Sequence of."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipwright.arrays import Floats
from lipwright.clip import Clip
from lipwright.errors import LipwrightError
from lipwright.formats.numbers import fixed, rows_of
from lipwright.formats.tracks import moving_controls
from lipwright.formats.writers import Options
from lipwright.rigs.rig import Rig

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
    rig = clip.rig
    places = {column: column_of(rig, rig.controls[column]) for column in moving_controls(clip)}
    by_visemes = any(rig.roles.get(rig.controls[column], "").startswith("viseme_") for column in places)
    if by_visemes or COLUMNS.index("JawOpen") not in (column_of(rig, control) for control in rig.controls):
        raise LipwrightError(
            f"Live Link Face carries ARKit's shapes, and {rig.name} speaks through others. Use --rig arkit."
        )
    table = np.zeros((len(clip.weights), len(COLUMNS)), np.float32)
    for column, place in places.items():
        if place is not None:  # two halves of a shape that ARKit has whole share a column
            table[:, place] = np.maximum(table[:, place], clip.weights[:, column])
    table = _resampled(table, clip)
    frames = np.arange(len(table))
    fields = np.stack([frames // (3600 * FPS), frames // (60 * FPS) % 60, frames // FPS % 60, frames % FPS], axis=1)
    timecodes = np.stack([fields // 10 + ord("0"), fields % 10 + ord("0"), np.full_like(fields, ord(":"))], axis=2)
    rows = rows_of(
        timecodes.astype(np.uint8).reshape(len(table), -1)[:, :-1], f".000,{len(COLUMNS)},", fixed(table, ","), end="\n"
    )
    return {path: ",".join(["Timecode", "BlendShapeCount", *COLUMNS]).encode("ascii") + b"\n" + rows}


_PLACES = {name.lower(): place for place, name in enumerate(COLUMNS)}


def column_of(rig: Rig, control: str) -> int | None:
    """Which of `COLUMNS` carries a control."""
    return _PLACES.get(rig.roles.get(control, control).lower())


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
