"""A first rig file for a person to edit. Unedited, it gives the rig that it was drafted from."""

import json
import re
from collections.abc import Iterator, Sequence

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.rig import EYE_TURNS, HEAD_TURNS, BoneMove, Pose, Rig
from lipwright.rigs.rig_file import VERSION
from lipwright.rigs.roles import HEAD_BONE


def draft(rig: Rig, base: str, shapes: Sequence[str], animations: Sequence[str] = ()) -> str:
    """`base` is the preset or the path that the file starts from, and `shapes` are all that the face has."""
    return "\n".join(_lines(rig, base, shapes, animations)) + "\n"


def _lines(rig: Rig, base: str, shapes: Sequence[str], animations: Sequence[str]) -> Iterator[str]:
    yield f"version = {VERSION}"
    if rig.drawings:
        yield from ("", "[drawings]  # the drawing for each of Rhubarb's shapes")
        yield from (f"{shape} = {_quoted(drawing)}" for shape, drawing in rig.drawings.items())
        return
    yield f"base = {_quoted(base)}"
    yield from (f"animations = {_quoted(path)}  # an artist's poses" for path in animations)
    yield "smoothing = 0.0  # seconds, up to 0.5; closures stay whole"
    yield "ceiling = 1.0  # the most that a mouth shape reaches"
    yield from ("", "# Shapes and bones that have names of your own.", "# [names]")
    yield from ('# jawOpen = "MyOpenShape"', '# aa = "MyAhShape"', '# jawBone = "MyJaw"')
    for task, controls in rig.likely.items():
        yield f"# Likely to {task}: {', '.join(map(_quoted, controls))}"
    if unused := [shape for shape in shapes if shape not in rig.controls]:
        yield from ("# These are not used:", *(f"#   {_quoted(shape)}" for shape in unused))
    yield from _bones(rig)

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


def _bones(rig: Rig) -> Iterator[str]:
    """The poses that a person may want to correct. An artist's are corrected where they were made."""
    for control, pose in rig.bone_poses.items():
        role = rig.roles.get(control, "")
        if role in (*HEAD_TURNS, *EYE_TURNS, HEAD_BONE) or role.startswith(("viseme_", "phone_")):
            continue
        if pose.keys() == {control} and np.abs(pose[control].shift).max() < 1e-9:
            yield from ("", f"[bones.{_key(control)}]  # degrees from rest, about the bone's own axes")
            yield from ("closed = [0, 0, 0]", f"open = {_numbers(np.degrees(pose[control].turn))}")
        else:
            yield from ("", f"[poses.{_key(control)}]  # turns in degrees, and moves in the units of each bone's place")
            yield from (f"{_key(bone)} = {{ {_move(move)} }}" for bone, move in pose.items())


def _move(move: BoneMove) -> str:
    parts = {"turn": np.degrees(move.turn), "move": np.array(move.shift)}
    return ", ".join(f"{key} = {_numbers(values)}" for key, values in parts.items() if np.abs(values).max() > 1e-9)


def _numbers(values: Floats) -> list[float]:
    return [float(f"{value:.5g}") if abs(value) > 1e-5 * np.abs(values).max() else 0.0 for value in values]


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _quoted(name)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
