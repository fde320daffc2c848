"""VRM animation: a glTF file in which the X translation of a node is the weight of an expression."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipwright.formats.curves.glb import add_channels, add_times
from lipwright.formats.options import Options
from lipwright.formats.tracks import keys_of, moving_controls
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.gltf.container import Json
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig

EXTENSION = "VRMC_vrm_animation"
VOWELS = {"viseme_aa": "aa", "viseme_I": "ih", "viseme_U": "ou", "viseme_E": "ee", "viseme_O": "oh"}
GAZE = ("lookUp", "lookDown", "lookLeft", "lookRight")  # presets that the format forbids to animate
PRESETS = (
    *VOWELS.values(),
    *GAZE,
    "happy",
    "angry",
    "sad",
    "relaxed",
    "surprised",
    "neutral",
    "blink",
    "blinkLeft",
    "blinkRight",
)
# Players give the presets of a VRM 0 avatar their VRM 1 names.
VRM0_NAMES = {
    "aa": "A", "ih": "I", "ou": "U", "ee": "E", "oh": "O", "blinkLeft": "Blink_L", "blinkRight": "Blink_R",
    "happy": "Joy", "sad": "Sorrow", "relaxed": "Fun",
}  # fmt: skip
SPELLINGS = {name.lower(): name for name in PRESETS} | {old.lower(): name for name, old in VRM0_NAMES.items()}
ROLES = VOWELS | {"eyeBlinkLeft": "blinkLeft", "eyeBlinkRight": "blinkRight"}


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    (clip,) = clips
    rig = clip.rig
    columns = {name: column for column in moving_controls(clip) if (name := _expression(rig, rig.controls[column]))}
    _check(rig)
    if not columns:
        raise LipwrightError(f"The clip {clip.name} moves only what a .vrma cannot hold. Write a .glb instead.")
    keys = keys_of(clip.weights[:, list(columns.values())], clip.contacts, options)
    builder, channels = Builder(), []
    expressions: Json = {}
    for curve, name in enumerate(columns):
        node, span = builder.add("nodes", {"name": f"Expression{curve}"}), keys.span(curve)
        expressions.setdefault("preset" if name in PRESETS else "custom", {})[name] = {"node": node}
        times = add_times(builder, keys.frames[span] / clip.fps)
        channels.append((node, "translation", times, np.outer(keys.values[span], [1, 0, 0])))
    builder.add("animations", {"name": clip.name, **add_channels(builder, channels, options)})
    builder.document |= {
        "scene": 0,
        "scenes": [{"nodes": list(range(len(columns)))}],  # optional in glTF, but three-vrm throws without it
        "extensionsUsed": [EXTENSION],
        "extensions": {EXTENSION: {"specVersion": "1.0", "expressions": expressions}},
    }
    return {path: builder.glb()}


def _expression(rig: Rig, control: str) -> str | None:
    """The expression that plays a control, if a .vrma can reach one."""
    owned = rig.head.expressions if rig.head else {}
    if rig.head and rig.head.vrm_version == 1 and control in owned:
        name = control
    elif control in rig.bones:
        return None
    else:
        preset = SPELLINGS.get(control.lower()) or ROLES.get(rig.roles.get(control, ""))
        if not (preset or control in owned or not rig.head):
            return None
        name = preset or control
    return None if name in GAZE else name


def _check(rig: Rig) -> None:
    """Any avatar has the vowels. Other expressions are known to be there only if the rig is that avatar."""
    speaking = [control for control in rig.controls if rig.roles.get(control) in ("jawOpen", "viseme_aa")]
    owned = rig.head.expressions if rig.head else {}
    by_jaw = any(rig.roles.get(control) == "jawOpen" and control in owned for control in speaking)
    if not by_jaw and not any(_expression(rig, control) == "aa" for control in rig.controls):
        raise LipwrightError(
            f"A .vrma moves an avatar's expressions, and the rig {rig.name} does not speak through them. "
            "Bake with --rig vrm, or with a .vrm whose mouth expressions are set up."
        )
