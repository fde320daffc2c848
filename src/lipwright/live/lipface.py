"""The .lipface file: one character's solved rig and style, for the runtime. docs/runtime.md describes the format."""

import struct
import zlib
from typing import NamedTuple

import numpy as np

from lipwright.live import core
from lipwright.live.gate import GATE_RANGE
from lipwright.live.scene import SceneTables, control_kind, scene_tables, shapes_of, vrm_name
from lipwright.model.arrays import Floats, Ints, named_arrays
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import VISEMES
from lipwright.model.rig import Rig
from lipwright.motion.channels import CHANNELS
from lipwright.motion.style import Dials, Style
from lipwright.rigs.face import face_for

MAGIC, VERSION = b"LIPFACE\0", 1
MAX_CONTROLS = 2048
# In the header's order. They keep every array's size in bytes within 32 bits.
MOST = {"controls": MAX_CONTROLS, "expressions": 1024, "pairs": 16_384, "shapes": 16_384, "bones": 4096, "words": 4096}
_ALIGNMENT = 16


class Stored(NamedTuple):
    """The file's arrays, in its order."""

    dials: Dials
    base: Floats  # the strengths of the expressions that a voice starts with
    meanings: Ints  # for each word that `express` takes, its expression and its intensity
    intensities: Floats
    character: core.Character
    scene: SceneTables


def pack(rig: Rig, style: Style) -> bytes:
    arrays = stored(rig, style)
    for name, size in sizes(arrays).items():
        if size > MOST[name]:
            raise LipwrightError(
                f"{rig.name} has {size:,} {name}, and the runtime takes {MOST[name]:,}. Name fewer in a rig file."
            )
    tables = (array.astype(array.dtype.newbyteorder("<")).tobytes() for array in named_arrays(arrays).values())
    body = b"".join(
        [
            struct.pack("<7I4x", layout(arrays), *sizes(arrays).values()),
            *(table + bytes(-len(table) % _ALIGNMENT) for table in tables),
            *(name.replace("\0", "").encode(errors="replace") + b"\0" for name in _names(rig, style)),
        ]
    )
    return MAGIC + struct.pack("<II", VERSION, zlib.crc32(body)) + body


def stored(rig: Rig, style: Style) -> Stored:
    face = face_for(rig, style)
    meanings, intensities = zip(*face.vocabulary.values(), strict=True)
    return Stored(
        {**face.dials, **{"smoothing": np.array(rig.smoothing, float), "gate": np.array(GATE_RANGE[0], float)}},
        face.base,
        np.array(meanings, np.int32),
        np.array(intensities, np.float32),
        core.character_of(rig),
        scene_tables(rig),
    )


def sizes(arrays: Stored) -> dict[str, int]:
    controls, pairs = arrays.character.face.lips.moves.shape
    counts = (
        controls,
        len(arrays.base),
        pairs,
        len(arrays.scene.ceilings),
        len(arrays.scene.rests),
        len(arrays.meanings),
    )
    return dict(zip(MOST, counts, strict=True))


def layout(arrays: Stored) -> int:
    """A fingerprint of what the arrays are, by which a runtime knows that it was built for them."""
    kinds = (f"{name} {array.dtype} {array.ndim}" for name, array in named_arrays(arrays).items())
    return zlib.crc32(" ".join([*kinds, *CHANNELS, *VISEMES]).encode())


def _names(rig: Rig, style: Style) -> list[str]:
    """The lists of lipwright.h, one after another."""
    face, shapes = face_for(rig, style), shapes_of(rig)
    return [
        *rig.controls,
        *(rig.roles.get(control, "") for control in rig.controls),
        *(control_kind(rig, control) for control in rig.controls),
        *(shape.name for shape in shapes),
        *(shape.mesh for shape in shapes),
        *(shape.kind for shape in shapes),
        *rig.joints,
        *("additive" if joint.additive else "face" for joint in rig.joints.values()),
        *face.expressions,
        *VISEMES,
        rig.name,
        *(vrm_name(rig, control) for control in rig.controls),
        *face.vocabulary,
        *(shape.number for shape in shapes),
    ]
