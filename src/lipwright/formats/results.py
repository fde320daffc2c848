"""How an earlier result is told from a file of the same format that a person or another tool made.

Each test looks for what our writer does and the format's own editor does not, so a result that was opened there and
saved again counts as the person's. Results of every release must stay known: add to a pattern, and never replace it.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from lipwright.media.files import MEGABYTE
from lipwright.media.outputs import marked

# Takes the file that is there, and the content that would replace it.
Precedes = Callable[[Path, bytes], object]
Json = dict[str, Any]

_MAX_JSON_BYTES = 200 * MEGABYTE
_GLB_JSON_SIZE, _GLB_JSON, _CHUNK_HEADER = slice(12, 16), 20, 8
_NOT_OF_THE_FORMAT = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def having(pattern: bytes) -> Precedes:
    return lambda path, _: marked(pattern)(path)


clip_csv = having(rb"\Atime,[^\n]*\n0\.0000(,-?\d+\.\d{4})+\n")
clip_json = having(rb'\A\{\n  "format": "lipwright-clip"')
# Godot's editor writes an `imported` line for each track.
_GODOT = rb'\A(?!.*\ntracks/0/imported = )\[gd_resource type="%b" format=3\]\n.*\nresource_name = "dialogue_'
godot, godot_library = having(_GODOT % b"Animation"), having(_GODOT % b"AnimationLibrary")
# Unity's editor quotes a name only where it must, and drops trailing zeros.
unity = having(rb'\A%YAML 1\.1\n.{0,400}\n  m_Name: ".*\n    m_StopTime: \d+\.\d{8}\n.*\n  m_EditorCurves: \[\]\n')
unreal = having(rb"\ATimecode,Blend[sS]hapeCount,[^\n]*\n00:00:00:00\.000,")  # a real take has the time of day
live2d = having(rb'\A\{\n  "Version": 3,\n  "Meta": \{\n    "Duration": \d+\.\d{4},\n    "Fps": \d+\.\d{4},')
moho = having(rb"\AMohoSwitch1\n1 ")
rhubarb = having(  # its cues are one kind of result, as TSV, XML or JSON
    rb"\A0\.00\t[^\t\n]+\n(\d+\.\d\d\t[^\t\n]+\n|\Z)|\A<\?xml [^\n]*\n<rhubarbResult>"
    rb'|\A\{\n  "metadata": \{\n    "soundFile": .*"mouthCues"'
)

phone_tsv = having(rb"\A0\.000\t\d+\.\d{3}\t[A-Z]+\t\w+\n")
textgrid = having(rb'\AFile type = "ooTextFile" \n.{0,80}\nxmax = \d+\.\d{6} \n.{0,400}xmin = 0\.000000 \n')
cslu = having(rb"\AMillisecondsPerFrame: 1\.0\nEND OF HEADER\n")


def timeline(path: Path, new: bytes) -> bool:
    """The editor saves a recording's timeline without its loudness, so that is a person's work under any name."""
    if not marked(rb'\A\{\n  "format": "lipwright-timeline"')(path):
        return False
    old = path.read_bytes()
    return _as_aligned(old) or not _as_aligned(new)


def _as_aligned(content: bytes) -> bool:
    return b'\n  "loudness": ' in content or b'\n  "audio_digest": ""' in content


def facade(path: Path, _new: bytes) -> object:
    """The sound is ours if the .lips file that it goes with is."""
    lips = path.with_suffix("") if path.suffix == ".wav" else path
    return lips.is_file() and marked(rb"\Ak\n(\w+ -?\d+\.\d{4}\n){3}")(lips)


def papagayo(path: Path, new: bytes) -> bool:
    """We name the one voice after the line. Papagayo calls it "Voice 1", and people call it after the character."""
    with path.open("rb") as file, suppress(ValueError):
        header, sound, _, _, voices, voice = (file.readline(4096).strip() for _ in range(6))
        stem = re.split(rb"[/\\]", sound)[-1].rpartition(b".")[0]
        return (header, voices) == (b"lipsync version 1", b"1") and voice in (
            stem,
            b"idle",
            new.split(b"\n")[5].strip(),
        )
    return False


def spine(path: Path, new: bytes) -> bool:
    """A copy of the same skeleton, laid out as Python lays out JSON, with a clip of ours in it."""
    with suppress(*_NOT_OF_THE_FORMAT):
        if path.stat().st_size <= _MAX_JSON_BYTES:
            old = json.loads(text := path.read_text("utf-8"))
            if json.dumps(old, ensure_ascii=False) == text:
                ours = [name for name, animation in old["animations"].items() if is_spine_clip(animation)]
                fresh = json.loads(new)
                return bool(ours) and (old["slots"] == fresh["slots"] or fresh["animations"].keys() >= set(ours))
    return False


def is_spine_clip(animation: Json) -> bool:
    """Spine leaves out a time of 0, or writes it without a decimal point."""
    firsts = (keys[0] for slot in animation.get("slots", {}).values() if (keys := slot.get("attachment")))
    return any(isinstance(time := first.get("time"), float) and not time for first in firsts)


def is_gltf_clip(animation: Json) -> bool:
    return isinstance(extras := animation.get("extras"), dict) and extras.get("generator") == "Lipwright"


def is_cyberpunk_clip(animation: Json) -> bool:
    """WolvenKit gives each sampler its own times, and ours all share one pair."""
    extras = animation.get("extras") or {}
    return extras.get("fallbackFrameIndices") == [] and len({each["input"] for each in animation["samplers"]}) == 1


def glb(path: Path, new: bytes) -> bool:
    return _animated_copy(path, new, is_gltf_clip)


def cyberpunk(path: Path, new: bytes) -> bool:
    return _animated_copy(path, new, is_cyberpunk_clip)


def fbx(path: Path, new: bytes) -> bool:
    from lipwright.formats.curves import fbx_library  # it brings the whole reader

    return fbx_library.precedes(path, new)


def vrma(path: Path, _new: bytes) -> bool:
    with suppress(*_NOT_OF_THE_FORMAT):
        document = _read_document(path)
        return document["asset"]["generator"] == "Lipwright" and "VRMC_vrm_animation" in document["extensions"]
    return False


def _animated_copy(path: Path, new: bytes, is_ours: Callable[[Json], bool]) -> bool:
    """An animated character may have become the user's main file of it, so our mark alone is not enough.

    It gives way to the same character, or to the same lines on a head that has changed. An animation that someone
    added to it is never dropped.
    """
    with suppress(*_NOT_OF_THE_FORMAT):
        old, fresh = _read_document(path), _document(new)
        names = {animation.get("name") for animation in fresh["animations"]}
        dropped = [animation for animation in old["animations"] if animation.get("name") not in names]
        if not any(map(is_ours, old["animations"])):
            return False
        if _character(old) == _character(fresh):
            return all(map(is_ours, dropped))
        return not any(map(is_ours, dropped)) and is_ours(old["animations"][-1])
    return False


def _character(document: Json) -> list[Any]:
    parts = (part for mesh in document.get("meshes", ()) for part in mesh["primitives"])
    positions = (document["accessors"][part["attributes"]["POSITION"]] for part in parts)
    extents = [(accessor["count"], accessor.get("min"), accessor.get("max")) for accessor in positions]
    return [[node.get("name") for node in document["nodes"]], document.get("materials"), extents]


def _read_document(path: Path) -> Json:
    with path.open("rb") as file:
        header = file.read(_GLB_JSON)
        size = int.from_bytes(header[_GLB_JSON_SIZE], "little") if header.startswith(b"glTF") else 0
        return _document(header + file.read(min(size, _MAX_JSON_BYTES)))


def _document(content: bytes) -> Json:
    return split_glb(content)[0]


def split_glb(content: bytes) -> tuple[Json, memoryview]:
    """The document and the buffer of a GLB that we wrote."""
    end = _GLB_JSON + int.from_bytes(content[_GLB_JSON_SIZE], "little")
    return json.loads(content[_GLB_JSON:end]), memoryview(content)[end + _CHUNK_HEADER :]
