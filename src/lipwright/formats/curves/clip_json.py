"""Lipwright's own clip: every frame for programs, and the reduced keys for the Blender add-on."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from lipwright.formats.numbers import Cells, fixed, rows_of, runs_of
from lipwright.formats.options import Options
from lipwright.formats.tracks import keys_of, motion_of
from lipwright.heads.gltf.transforms import relative
from lipwright.media.files import link
from lipwright.model.clip import Clip

FORMAT = "lipwright-clip"
VERSION = 1
_encode = json.JSONEncoder().encode


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    (clip,) = clips
    plain = {
        "format": FORMAT,
        "version": VERSION,
        "name": clip.name,
        "audio": link(clip.audio, path) if clip.audio else None,
        "fps": float(clip.fps),
        "duration": round(clip.duration, 6),
        "loops": clip.loops,
        "interpolation": options.interpolation,
        "contacts": np.flatnonzero(clip.contacts).tolist(),
        "cues": [{"drawing": cue.drawing, "start": round(cue.start, 6), "end": round(cue.end, 6)} for cue in clip.cues],
    }
    curves = runs_of(np.ones(len(clip.rig.controls), bool), fixed(clip.weights.T, ","))
    shapes, bones = ({}, {}) if clip.rig.drawings else _keys(clip, options)
    fields = [
        *((name, _encode(value)) for name, value in plain.items()),
        ("curves", _object(zip(clip.rig.controls, map(_list, curves), strict=True), "  ")),
        ("shapes", _object(shapes.items(), "  ")),
        ("bones", _object(bones.items(), "  ")),
    ]
    return {path: (_object(fields, "") + "\n").encode("ascii")}


def _keys(clip: Clip, options: Options) -> tuple[dict[str, str], dict[str, str]]:
    motion = motion_of(clip)
    keys = keys_of(motion.weights, motion.contacts, options)
    frames = runs_of(keys.frames == 0, fixed(keys.frames, ",", decimals=0))
    values = runs_of(keys.frames == 0, fixed(keys.values, ","))
    shapes, bones = {}, {}
    for node, name, bone, curve in motion.tracks:
        if bone:
            rest = clip.rig.head.nodes[node].rotation if clip.rig.head and node is not None else bone.closed
            turns = _rows(fixed(relative(rest, keys.rotations(bone, curve)), ",", decimals=8))
            role = _encode(clip.rig.roles.get(name))
            bones[name] = f'{{"role": {role}, "frames": {_list(frames[curve])}, "rotations": {turns}}}'
        elif name not in shapes:
            shapes[name] = f'{{"frames": {_list(frames[curve])}, "values": {_list(values[curve])}}}'
    return shapes, bones


def _list(items: str) -> str:
    return f"[{items.removesuffix(',')}]"


def _rows(cells: Cells) -> str:
    return _list(rows_of("[", cells, " ", end="],").decode("ascii"))


def _object(fields: Iterable[tuple[str, str]], indent: str) -> str:
    lines = ",\n".join(f"{indent}  {_encode(name)}: {value}" for name, value in fields)
    return f"{{\n{lines}\n{indent}}}" if lines else "{}"
