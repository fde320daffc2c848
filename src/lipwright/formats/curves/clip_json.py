"""Lipwright's own clip: every frame for programs, and the reduced keys for the Blender add-on."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from lipwright.formats.options import Options
from lipwright.formats.printing import printed
from lipwright.formats.tracks import BoneTrack, Motion, keys_of, motion_of
from lipwright.heads import read_transforms
from lipwright.heads.fbx.head import blender_names
from lipwright.heads.gltf.head import unnamed_shape
from lipwright.heads.transforms import relative
from lipwright.media.files import link
from lipwright.model.arrays import Floats, Ints
from lipwright.model.clip import Clip
from lipwright.model.head import Head
from lipwright.model.rig import Rig
from lipwright.model.rotations import to_matrices

FORMAT = "lipwright-clip"
VERSION = 1  # fields are only ever added to it
_encode = json.JSONEncoder().encode
Fields = Iterable[tuple[str, str]]  # names, and values that are JSON already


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
        "words": [{"text": w.text, "start": round(w.start, 6), "end": round(w.end, 6)} for w in clip.timeline.words],
    }
    shapes: Fields = ()
    bones: Fields = ()
    if not clip.rig.drawings:
        motion = motion_of(clip, may_be_still=bool(clip.rig.head and clip.rig.head.vrm_version is not None))
        keys = keys_of(motion, options)
        shapes, bones = _shapes(clip.rig, motion, keys.curves), _bones(clip.rig, motion.bones, keys.bones)
    fields = [
        *((name, _encode(value)) for name, value in plain.items()),
        ("curves", _object(((name, _list("%.4f", curve)) for name, curve in clip.curves.items()), "  ")),
        ("shapes", _object(shapes, "  ")),
        ("bones", _object(bones, "  ")),
    ]
    return {path: (_object(fields, "") + "\n").encode("ascii")}


def _shapes(rig: Rig, motion: Motion, keys: Sequence[Ints]) -> Iterator[tuple[str, str]]:
    spelled = _in_blender(rig.head) if rig.head else {}
    curves: dict[str, int] = {}
    for track in motion.shapes:
        curves.setdefault(spelled.get(track.name, track.name), track.curve)
    for name, curve in curves.items():
        values = motion.weights[keys[curve], curve]
        yield name, f'{{"frames": {_list("%d", keys[curve])}, "values": {_list("%.4f", values)}}}'


def _in_blender(head: Head) -> dict[str, str]:
    """The shapes to which Blender's importers give other names."""
    if head.kind == "fbx":
        return blender_names(head)
    most = max((len(node.shapes) for node in head.nodes), default=0)
    return {unnamed_shape(number): f"target_{number}" for number in range(most)}


def _bones(rig: Rig, tracks: Sequence[BoneTrack], keys: Sequence[Ints]) -> Iterator[tuple[str, str]]:
    head, names = rig.head, {track.joint.node: track.name for track in tracks}
    world = read_transforms(head) if head and any(track.translations is not None for track in tracks) else None
    for (name, joint, rest, rotations, translations), frames in zip(tracks, keys, strict=True):
        above = head.lineage(joint.node)[-2::-1] if head and joint.node is not None else []
        turns = relative(
            rest.rotation, np.array([rest.rotation] * len(frames)) if rotations is None else rotations[frames]
        )
        fields = {
            "role": _encode("headBone" if joint.additive else rig.roles.get(name)),
            "parent": _encode(next((names[node] for node in above if node in names), None)),
            "frames": _list("%d", frames),
            "rotations": _list("[%.8f,%.8f,%.8f,%.8f]", turns),
        }
        if translations is not None:
            scale = np.linalg.norm(world[above[0], :3, :3], axis=0) if world is not None and above else 1
            shifts = (translations[frames] - rest.translation) * scale @ to_matrices(rest.rotation)
            fields["translations"] = _list("[%.7f,%.7f,%.7f]", shifts)
        yield name, "{" + ", ".join(f'"{key}": {value}' for key, value in fields.items()) + "}"


def _list(template: str, rows: Floats | Ints) -> str:
    return f"[{printed(template + ',', rows)[:-1]}]"


def _object(fields: Fields, indent: str) -> str:
    lines = ",\n".join(f"{indent}  {_encode(name)}: {value}" for name, value in fields)
    return f"{{\n{lines}\n{indent}}}" if lines else "{}"
