"""The rigs that need no file."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial

from lipwright.model.phones import VISEMES
from lipwright.model.rig import BoneMove, Joint, Rig
from lipwright.model.rotations import IDENTITY
from lipwright.rigs import cyberpunk, facade
from lipwright.rigs.conventions import conventional_rig
from lipwright.rigs.drawings import DRAWINGS, drawing_rig
from lipwright.rigs.names import ARKIT, AZURE, CHARACTER_CREATOR
from lipwright.rigs.roles import JAW_BONE, find_roles

_SHAPES = {
    "oculus": " ".join(f"viseme_{viseme}" for viseme in VISEMES),
    "vrm": "aa ih ou ee oh blink happy angry sad surprised",
    "vrm0": "A I U E O Blink Joy Angry Sorrow",
    "vrchat": " ".join(f"vrc.v_{name}" for name in "sil pp ff th dd kk ch ss nn rr aa e ih oh ou".split()),
    "character-creator": " ".join((*CHARACTER_CREATOR, "Jaw_Open", "Eye_Blink_L", "Eye_Blink_R")),
    "mmd": "あ い う え お まばたき",
    "azure": " ".join(AZURE),
    "arkit-mouth": "jawOpen mouthClose mouthFunnel mouthPucker mouthSmileLeft mouthSmileRight mouthLowerDownLeft "
    "mouthLowerDownRight mouthUpperUpLeft mouthUpperUpRight",
    "sizes": "mouthSmall mouthMedium mouthLarge",
    "open-mouth": "mouthOpen",
}


def _of_shapes(name: str, shapes: Iterable[str]) -> Rig:
    return replace(conventional_rig(name, find_roles([tuple(shapes)])), controls=tuple(shapes), notes=())


def _jaw_bone() -> Rig:
    """Ten degrees about X, from no rotation."""
    poses = {"jaw": {"jaw": BoneMove((math.radians(10), 0.0, 0.0))}}
    rig = conventional_rig("jaw-bone", {"jaw": JAW_BONE})
    return replace(rig, joints={"jaw": Joint(None, IDENTITY)}, bone_poses=poses)


def _live2d() -> Rig:
    """Cubism's mouth form runs from -1 to 1, which is 0 to 1 here."""
    opening, form = "ParamMouthOpenY", "ParamMouthForm"
    drives = {
        "jaw": {opening: 0.9},
        "part": {opening: 0.15},
        "spread": {form: 0.4},
        "round": {form: -0.42},
        "funnel": {form: -0.15},
    }
    expressions = {"smile": {form: 0.4}, "frown": {form: -0.35}, "scowl": {form: -0.25}, "sadness": {form: -0.3}}
    return Rig("live2d", (opening, form), convention="Live2D", drives=drives, rest={form: 0.5}, expressions=expressions)


_BUILDERS: dict[str, Callable[[], Rig]] = {
    "arkit": lambda: conventional_rig("arkit", {name: name for name in ARKIT}),
    **{name: partial(_of_shapes, name, shapes.split()) for name, shapes in _SHAPES.items()},
    "jaw-bone": _jaw_bone,
    "live2d": _live2d,
    **{name: partial(drawing_rig, name, drawings) for name, drawings in DRAWINGS.items()},
    "facade": lambda: facade.RIG,
    "cyberpunk": lambda: cyberpunk.RIG,
}
PRESETS = tuple(_BUILDERS)


def preset_name(text: str) -> str | None:
    name = text.lower().replace("_", "-")
    return name if name in _BUILDERS else None


@cache
def preset(name: str) -> Rig:
    return _BUILDERS[name]()
