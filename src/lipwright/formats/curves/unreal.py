"""A take as the Live Link Face app records it, which Unreal's Live Link Face Importer makes a Level Sequence of."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipwright.formats.curves.turns import LOOKS, OPPOSITE_LOOKS, WHOLE_LOOK, turns_of
from lipwright.formats.options import Options
from lipwright.formats.printing import printed
from lipwright.model.arrays import Floats
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import EYE_TURNS, HEAD_TURNS, Rig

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
SHAPES = COLUMNS.index("HeadYaw")
_LOOK_PLACES = [COLUMNS.index(f"E{name[1:]}") for name in LOOKS + OPPOSITE_LOOKS]


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    (clip,) = clips
    table = _resampled(table_of(clip.rig, clip.weights, clip.turns), clip)
    frames = np.arange(len(table))
    timecodes = frames // (3600 * FPS), frames // (60 * FPS) % 60, frames // FPS % 60, frames % FPS
    used = table.any(axis=0)
    row = f"%02d:%02d:%02d:%02d.000,{len(COLUMNS)}," + ",".join(np.where(used, "%.4f", "0.0000")) + "\n"
    header = ",".join(["Timecode", "BlendShapeCount", *COLUMNS])
    return {path: f"{header}\n{printed(row, *timecodes, table[:, used])}".encode("ascii")}


def table_of(rig: Rig, weights: Floats, turns: Floats | None = None) -> Floats:
    """A row of `COLUMNS` for each row of weights and of `Clip.turns`. Turns are radians, with the app's signs."""
    table = np.zeros((len(weights), len(COLUMNS)), np.float32)
    places = places_of(rig)
    for column, control in enumerate(rig.controls):
        if (place := places.get(control)) is not None:  # two halves of a shape that ARKit has whole share a place
            table[:, place] = np.maximum(table[:, place], weights[:, column])
    head, eyes = turns_of(rig, weights, turns)
    table[:, SHAPES : SHAPES + 3] = head[:, [1, 0, 2]] * (-1, -1, 1)
    table[:, SHAPES + np.array([4, 3, 7, 6])] = (eyes * (1, -1)).reshape(-1, 4)
    if turns is not None:  # a MetaHuman's eyes follow the look shapes, so those too must make up for the head's turn
        looks = (eyes / WHOLE_LOOK).reshape(-1, 4)
        table[:, _LOOK_PLACES] = np.clip(np.hstack([looks, -looks]), 0, 1)
    return table + 0  # which makes -0 into 0


def places_of(rig: Rig) -> dict[str, int]:
    """Which of `COLUMNS` carries each control that has one. A rig that would lose its speech is refused."""
    known = {name.lower(): place for place, name in enumerate(COLUMNS[:SHAPES])}
    shapes = [control for control in rig.controls if control not in rig.bone_poses]
    roles = {
        shape: role.lower() for shape in shapes if (role := rig.roles.get(shape, shape)) not in HEAD_TURNS + EYE_TURNS
    }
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
