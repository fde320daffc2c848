"""A first rig file for a person to edit. Unedited, it gives the rig that it was drafted from."""

import json
import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from lipwright.heads.gltf.transforms import relative
from lipwright.model.rig import Bone, Pose, Rig
from lipwright.rigs.rig_file import VERSION


def draft(rig: Rig, base: str, shapes: Sequence[str]) -> str:
    """`base` is the preset or the path that the file starts from, and `shapes` are all that the face has."""
    return "\n".join(_lines(rig, base, shapes)) + "\n"


def _lines(rig: Rig, base: str, shapes: Sequence[str]) -> Iterator[str]:
    yield f"version = {VERSION}"
    if rig.drawings:
        yield from ("", "[drawings]  # the drawing for each of Rhubarb's shapes")
        yield from (f"{shape} = {_quoted(drawing)}" for shape, drawing in rig.drawings.items())
        return
    yield f"base = {_quoted(base)}"
    yield "smoothing = 0.0  # seconds, up to 0.5; closures stay whole"
    yield "ceiling = 1.0  # the most that a mouth shape reaches"
    yield from ("", "# Shapes and bones that have names of your own.", "# [names]")
    yield from ('# jawOpen = "MyOpenShape"', '# aa = "MyAhShape"', '# jawBone = "MyJaw"')
    if unused := [shape for shape in shapes if shape not in rig.controls]:
        yield from ("# These are not used:", *(f"#   {_quoted(shape)}" for shape in unused))
    for name, bone in rig.bones.items():
        yield from ("", f"[bones.{_key(name)}]  # degrees from rest, about the bone's own axes")
        yield from ("closed = [0, 0, 0]", f"open = {_turn(bone)}")

    visemes = {name.removeprefix("viseme_"): pose for name, pose in rig.drives.items() if name.startswith("viseme_")}
    others = {name: pose for name, pose in rig.drives.items() if not name.startswith("viseme_")}
    yield from ("", "# The share of each control that a viseme drives. Contributions add up.")
    yield from _table("visemes", visemes) if visemes else ("# [visemes]", "# aa = { jawOpen = 0.4, mouthFunnel = 0.1 }")
    yield from ("", "# The same for each movement of the face.", *_table("drives", others))
    yield from ("", "[multipliers]  # to make one viseme stronger or weaker, from 0 to 3", "# aa = 1.2")
    yield from ("", *_table("expressions", dict(rig.expressions)), "# smirk = { mouthSmileLeft = 0.7 }")


def _table(name: str, poses: dict[str, Pose]) -> Iterator[str]:
    yield f"[{name}]"
    for key, pose in poses.items():
        shares = ", ".join(f"{_key(control)} = {share:.4g}" for control, share in pose.items())
        yield f"{key} = {{ {shares} }}"


def _turn(bone: Bone) -> list[float]:
    *axis, scalar = relative(bone.closed, np.array([bone.open]))[0].tolist()
    sine = math.hypot(*axis)
    return [round(part / (sine or 1) * math.degrees(2 * math.atan2(sine, scalar)), 3) + 0.0 for part in axis]


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _quoted(name)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
