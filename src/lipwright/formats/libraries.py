"""Carrying the clips of an earlier library into the file that replaces it.

The clips are copied from file to file, so they survive even where their recordings and the batch's state are gone.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lipwright.formats.curves import fbx_library
from lipwright.formats.curves.godot import project_of
from lipwright.formats.results import Json, is_cyberpunk_clip, is_gltf_clip, is_spine_clip, split_glb
from lipwright.heads.gltf.accessors import read_accessor
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.gltf.container import MAX_BYTES, Gltf
from lipwright.media.files import read_bytes
from lipwright.model.errors import LipwrightError

_MISREAD = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Shelving(NamedTuple):
    """What it takes to keep the clips of one format."""

    ours: Callable[[bytes], list[str]]  # the names of the clips that Lipwright put in a file
    carry: Callable[[Path, bytes, bytes, list[str]], bytes]  # the new content with these clips of the old added


def with_earlier_clips(format: str, path: Path, new: bytes, *, prune: bool) -> tuple[bytes, list[str]]:
    """The content to write, and the earlier clips that `new` lacks. They are in the content unless `prune` is set."""
    ours, carry = SHELVING[format]
    old, names = read_bytes(path, limit=MAX_BYTES), []
    with suppress(*_MISREAD):  # it is no library, and whether it may be replaced is not decided here
        names = ours(old)
    if format in ("glb", "fbx") and len(names) < 2:  # one line's file, which the next line replaces
        return new, []
    fresh = set(ours(new)) if names else set()
    if not (others := [name for name in names if name not in fresh]) or prune:
        return new, others
    try:
        return carry(path, old, new, others), others
    except _MISREAD as error:
        raise LipwrightError(
            f"{path} has {len(others):,} other clips, such as {others[0]}, that do not fit the character as it is now. "
            "Bake all its lines together, or pass --prune to remove those clips."
        ) from error


_SECTION = re.compile(r"^(?=\[(?:ext_resource|sub_resource|resource)\b)", re.MULTILINE)
_ID = re.compile(r' id="([^"]+)"\]$', re.MULTILINE)
_ENTRY = re.compile(r'^&?"((?:[^"\\]|\\.)*)": SubResource\("([^"]+)"\)', re.MULTILINE)
_DATA = re.compile(r"^_data = \{\n.*?^\}$", re.MULTILINE | re.DOTALL)
_EXTERNAL = re.compile(r'ExtResource\("([^"]+)"\)')
_LAST_AUDIO_TRACK = re.compile(r'^tracks/(\d+)/type = "audio"\n(?:tracks/\1/.*\n|".*\n)*\}\n(?!tracks/)', re.MULTILINE)


class _GodotLibrary(NamedTuple):
    header: str
    externals: dict[str, str]  # sections, by id
    clips: dict[str, str]  # sections, by name as the file spells it
    resource: str


def _read_godot(content: bytes) -> _GodotLibrary:
    text = content.decode().replace("\r\n", "\n")
    header, *sections, resource = (section.rstrip("\n") + "\n" for section in _SECTION.split(text))
    by_id = {_ID.findall(section.partition("\n")[0])[0]: section for section in sections}
    externals = {key: section for key, section in by_id.items() if section.startswith("[ext_")}
    return _GodotLibrary(header, externals, {name: by_id[key] for name, key in _ENTRY.findall(resource)}, resource)


def _carry_godot(path: Path, old: bytes, new: bytes, _names: list[str]) -> bytes:
    """Each clip keeps its place, so that a line that comes out the same leaves the file as it was."""
    earlier, fresh = _read_godot(old), _read_godot(new)
    homes = dict.fromkeys(earlier.clips, earlier) | dict.fromkeys(fresh.clips, fresh)
    externals, clips = [], []
    for number, (name, home) in enumerate(homes.items()):
        clip = _ID.sub(f' id="clip{number}"]', home.clips[name], 1)
        if not all(_is_there(home.externals[key], path) for key in _EXTERNAL.findall(clip)):
            clip = _LAST_AUDIO_TRACK.sub("", clip)  # one missing voice would keep the whole library from loading
        for key in dict.fromkeys(_EXTERNAL.findall(clip)):
            renamed = f"{key.rstrip('0123456789')}{number}"
            externals.append(_ID.sub(f' id="{renamed}"]', home.externals[key], 1))
            clip = clip.replace(f'ExtResource("{key}")', f'ExtResource("{renamed}")')
        clips.append(clip)
    entries = ",\n".join(f'&"{name}": SubResource("clip{number}")' for number, name in enumerate(homes))
    resource = _DATA.sub(lambda _: f"_data = {{\n{entries}\n}}", fresh.resource, 1)
    return "\n".join([fresh.header, *externals, *clips, resource]).encode()


def _is_there(external: str, library: Path) -> bool:
    link = json.loads(re.findall(r' path=("(?:[^"\\]|\\.)*")', external)[0])
    if link.startswith("res://") and (project := project_of(library.resolve())):
        return (project / link.removeprefix("res://")).exists()
    return "://" in link or Path(library.parent.resolve(), link).exists()


def _spine_clips(content: bytes) -> list[str]:
    return [name for name, animation in json.loads(content)["animations"].items() if is_spine_clip(animation)]


def _carry_spine(_path: Path, old: bytes, new: bytes, names: list[str]) -> bytes:
    earlier, fresh = json.loads(old), json.loads(new)
    slots = {slot["name"] for slot in fresh["slots"]}
    for name in names:
        clip = earlier["animations"][name]
        mouths = {slot: keys for slot, keys in clip["slots"].items() if is_spine_clip({"slots": {slot: keys}})}
        if not slots.issuperset(mouths):
            raise LookupError("the skeleton has lost the clip's slot")
        # What else the animation moves comes from the user's skeleton, as it did when the clip was baked.
        animation = fresh["animations"].setdefault(name, {})
        for slot, keys in mouths.items():
            animation.setdefault("slots", {}).setdefault(slot, {})["attachment"] = keys["attachment"]
        if not animation.get("events"):
            for event in clip.get("events", ()):
                animation.setdefault("events", []).append(event)
                fresh.setdefault("events", {}).setdefault(event["name"], earlier["events"][event["name"]])
    return json.dumps(fresh, ensure_ascii=False).encode("utf-8", "backslashreplace")


def _gltf_clips(is_ours: Callable[[Json], bool]) -> Callable[[bytes], list[str]]:
    return lambda content: [clip["name"] for clip in split_glb(content)[0]["animations"] if is_ours(clip)]


def _carry_gltf(path: Path, old: bytes, new: bytes, names: list[str]) -> bytes:
    earlier, fresh = Gltf(path, *split_glb(old)), Gltf(path, *split_glb(new))
    if _track_names(earlier.document) != _track_names(fresh.document):
        raise LookupError("the set has other tracks")
    builder, places = Builder(fresh), _places(earlier.document, fresh.document)
    animations = {clip.get("name") or index: clip for index, clip in enumerate(fresh.document["animations"])}
    copies: dict[int, int] = {}

    def copy(accessor: int, *, times: bool) -> int:
        if accessor not in copies:
            copies[accessor] = builder.add_accessor(read_accessor(earlier, accessor), bounds=times)
        return copies[accessor]

    wanted = set(names)
    for clip in (clip for clip in earlier.document["animations"] if clip.get("name") in wanted):
        animations[clip["name"]] = clip | {
            "samplers": [
                each | {"input": copy(each["input"], times=True), "output": copy(each["output"], times=False)}
                for each in clip["samplers"]
            ],
            "channels": [
                each | {"target": each["target"] | {"node": places[each["target"]["node"]]}}
                for each in clip["channels"]
            ],
        }
        for node in (builder.document["nodes"][places[each["target"]["node"]]] for each in clip["channels"]):
            if "matrix" in node:
                raise ValueError("glTF forbids a matrix on a node that is animated")
    builder.document["animations"] = list(animations.values())
    return builder.glb()


def _places(earlier: Json, fresh: Json) -> dict[int, int]:
    """The new index of each old node that is still there, with the same shapes."""
    old, new = ([_identity(document, node) for node in document["nodes"]] for document in (earlier, fresh))
    index_of = {identity: index for index, identity in enumerate(new)}
    return {
        index: index if new[index : index + 1] == [identity] else index_of[identity]
        for index, identity in enumerate(old)
        if identity in index_of
    }


def _identity(document: Json, node: Json) -> tuple[object, ...]:
    mesh = document["meshes"][node["mesh"]] if "mesh" in node else {"primitives": [{}]}
    names = extras.get("targetNames", ()) if isinstance(extras := mesh.get("extras"), dict) else ()
    return node.get("name"), len(mesh["primitives"][0].get("targets", ())), *names


def _track_names(document: Json) -> list[object]:
    """Cyberpunk's clips name a face's tracks by their places in this list."""
    extras = (skin.get("extras") for skin in document.get("skins", ()))
    return [each["trackNames"] for each in extras if isinstance(each, dict) and "trackNames" in each]


SHELVING = {
    "godot-library": Shelving(lambda content: list(_read_godot(content).clips), _carry_godot),
    "glb": Shelving(_gltf_clips(is_gltf_clip), _carry_gltf),
    "glb-library": Shelving(_gltf_clips(is_gltf_clip), _carry_gltf),
    "fbx": Shelving(fbx_library.our_takes, fbx_library.carry),
    "fbx-library": Shelving(fbx_library.our_takes, fbx_library.carry),
    "cyberpunk": Shelving(_gltf_clips(is_cyberpunk_clip), _carry_gltf),
    "spine": Shelving(_spine_clips, _carry_spine),
}
