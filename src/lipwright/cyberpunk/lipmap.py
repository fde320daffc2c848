"""The files by which Cyberpunk 2077 finds a line's clip and voice, laid out as in a WolvenKit project.

ArchiveXL's file names a lipmap and a voice-over map for each language. The lipmap gives an animation set for a scene's
hash and a speaker's voice tag, and the set holds a clip named for the line's RUID.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lipwright.formats.curves.cyberpunk import clip_name
from lipwright.heads.gltf.container import Json, read_gltf
from lipwright.media.files import MEGABYTE, read_text
from lipwright.model.errors import LipwrightError

_MAX_MAP_BYTES = 500 * MEGABYTE
_FNV_OFFSET, _FNV_PRIME = 0xCBF29CE484222325, 0x100000001B3


class VoiceLine(NamedTuple):
    """One recording of a scene's line."""

    scene: str  # as `depot_path` spells it
    voice_tag: int
    ruid: int
    language: str  # the game's code, such as "en-us"
    gender: str  # "f" or "m": the player's, where the line depends on it
    audio: Path
    text: str | None = None

    @property
    def clip(self) -> str:
        return clip_name(self.ruid, self.gender)


def depot_path(path: str) -> str:
    """A path inside the game's archives, in the one spelling that is hashed."""
    return re.sub(r"[\\/]+", r"\\", path.strip("'\"/\\ \r\n").lower())


def path_hash(path: str) -> int:
    """FNV-1a in 64 bits."""
    value = _FNV_OFFSET
    for byte in depot_path(path).encode("utf-8"):
        value = (value ^ byte) * _FNV_PRIME % 2**64
    return value


@dataclass(frozen=True)
class Mod:
    """Where a mod's files stand: in the game's archives, and in the WolvenKit project `folder`."""

    name: str
    folder: Path

    @property
    def archive_xl(self) -> Path:
        return self.folder / "source" / "resources" / f"{self.name}_lipsync.archive.xl"

    @property
    def scene_edits(self) -> Path:
        return self.folder / f"{self.name}_scene_edits.txt"

    def lipmap(self, language: str) -> str:
        return self._localised(language, f"{self.name}_lipsync.lipmap")

    def voice_map(self, language: str) -> str:
        return self._localised(language, f"{self.name}_lipsync_vomap.json")

    def animation_set(self, line: VoiceLine) -> str:
        # Scenes in different folders share names, and their whole paths would pass Windows' limit on length.
        stem = line.scene.rpartition("\\")[2].removesuffix(".scene")
        return self._localised(
            line.language, f"lipsync\\{stem}_{path_hash(line.scene) >> 32:08x}\\{line.voice_tag}.anims"
        )

    def voice(self, line: VoiceLine) -> str:
        return self._localised(line.language, f"vo\\{line.clip.lower()}.wem")

    def raw(self, depot: str) -> Path:
        """The file from which WolvenKit makes the game's."""
        suffix = ".glb" if depot.endswith(".anims") else ".json"
        return self.folder.joinpath("source", "raw", *(depot + suffix).split("\\"))

    def cooked(self, depot: str) -> Path:
        return self.folder.joinpath("source", "archive", *depot.split("\\"))

    def is_made(self, depot: str) -> bool:
        """Whether the game's file exists, and is newer than what it is made from."""
        cooked, raw = self.cooked(depot), self.raw(depot)
        return cooked.is_file() and not (raw.is_file() and raw.stat().st_mtime >= cooked.stat().st_mtime)

    def _localised(self, language: str, rest: str) -> str:
        return f"mod\\{self.name}\\localization\\{language}\\{rest}"


class Maps(NamedTuple):
    """What the two maps of one language say."""

    sets: dict[tuple[int, int], str]  # by the scene's hash and the voice tag
    voices: dict[int, dict[str, str]]  # by RUID and gender


def maps_of(lines: Iterable[VoiceLine], mod: Mod) -> dict[str, Maps]:
    maps: dict[str, Maps] = {}
    for line in lines:
        sets, voices = maps.setdefault(line.language, Maps({}, {}))
        sets[path_hash(line.scene), line.voice_tag] = mod.animation_set(line)
        voices.setdefault(line.ruid, {})[line.gender] = mod.voice(line)
    return maps


def read_maps(mod: Mod) -> dict[str, Maps]:
    """The maps that are in the project, by language."""
    # The files themselves are sought, since ArchiveXL's list of them may have been lost or changed.
    return {
        language: Maps(_read_sets(mod.raw(mod.lipmap(language))), _read_voices(mod.raw(mod.voice_map(language))))
        for language in (folder.name for folder in mod.raw(mod.lipmap("any")).parents[1].glob("*"))
        if mod.raw(mod.lipmap(language)).is_file() and mod.raw(mod.voice_map(language)).is_file()
    }


def merged(earlier: Mapping[str, Maps], later: Mapping[str, Maps]) -> dict[str, Maps]:
    maps = dict(earlier)
    for language, (sets, voices) in later.items():
        old = earlier.get(language, Maps({}, {}))
        both = {ruid: _own_voices(old.voices.get(ruid, {})) | paths for ruid, paths in voices.items()}
        maps[language] = Maps(old.sets | sets, old.voices | both)
    return maps


def _own_voices(paths: Mapping[str, str]) -> dict[str, str]:
    """Without the entry that only repeats the other gender's voice."""
    return {gender: path for gender, path in paths.items() if path.rpartition("\\")[2].startswith(f"{gender}_")}


def files_of(maps: Mapping[str, Maps], mod: Mod) -> dict[Path, bytes]:
    """Each language's lipmap and voice-over map, as the JSON that WolvenKit converts, and ArchiveXL's file."""
    languages = sorted(maps)
    files = {}
    for language in languages:
        files[mod.raw(mod.lipmap(language))] = _resource(_lipmap(maps[language].sets, language))
        files[mod.raw(mod.voice_map(language))] = _resource(_voice_map(maps[language].voices))
    entry = "localization:\n"
    for section, path_of in {"lipmaps": mod.lipmap, "vomaps": mod.voice_map}.items():
        entry += f"  {section}:\n" + "".join(f"    {language}: {path_of(language)}\n" for language in languages)
    return files | {mod.archive_xl: entry.encode("utf-8")}


def _lipmap(sets: Mapping[tuple[int, int], str], language: str) -> Json:
    scenes: dict[int, dict[int, str]] = {}
    for (scene, tag), animation_set in sets.items():
        scenes.setdefault(scene, {})[tag] = animation_set
    hashes = sorted(scenes)
    return {
        "$type": "animLipsyncMapping",
        "cookingPlatform": "PLATFORM_PC",
        "languageCodeName": _named("CName", language),
        "sceneEntries": [
            {
                "$type": "animLipsyncMappingSceneEntry",
                "actorVoiceTags": list(map(str, scenes[scene])),
                "animSets": list(map(_reference, scenes[scene].values())),
            }
            for scene in hashes
        ],
        "scenePaths": list(map(str, hashes)),
        "scenePreviewPaths": [],
    }


def _voice_map(voices: Mapping[int, Mapping[str, str]]) -> Json:
    entries = [
        {
            "$type": "locVoLineEntry",
            "femaleResPath": _reference(paths.get("f") or paths["m"]),
            "maleResPath": _reference(paths.get("m") or paths["f"]),
            "stringId": str(ruid),
        }
        for ruid, paths in sorted(voices.items())
    ]
    root = {"HandleId": "0", "Data": {"$type": "locVoiceoverMap", "entries": entries}}
    return {"$type": "JsonResource", "cookingPlatform": "PLATFORM_PC", "root": root}


def _named(kind: str, value: str) -> Json:
    return {"$type": kind, "$storage": "string", "$value": value}


def _reference(path: str) -> Json:
    return {"DepotPath": _named("ResourcePath", path), "Flags": "Soft"}


def _resource(root: Json) -> bytes:
    header = {"WolvenKitVersion": "8.17.4", "WKitJsonVersion": "0.0.9", "GameVersion": 2310, "DataType": "CR2W"}
    data = {"Version": 195, "BuildVersion": 0, "RootChunk": root, "EmbeddedFiles": []}
    return json.dumps({"Header": header, "Data": data}, indent=2).encode("ascii")


def resolver(mod: Mod) -> Callable[[VoiceLine], list[str]]:
    """A look-up that follows the files on disk as the game does, and gives the game's files that a line passes through.

    It raises at the first link that is broken, where the game would leave the mouth shut and say nothing.
    """

    @cache
    def registered(section: str, language: str) -> str:
        block = re.search(rf"^( *){section}: *\n((?:\1 .*\n?)*)", _text(mod.archive_xl), re.MULTILINE)
        if not (entry := block and re.search(rf"{language}:\s+(?:- +)?(\S+)", block[2])):
            raise LipwrightError(f"{mod.archive_xl} has no entry for {language} under {section}.")
        return depot_path(entry[1])

    sets = cache(lambda lipmap: _read_sets(mod.raw(lipmap)))
    voices = cache(lambda voice_map: _read_voices(mod.raw(voice_map)))

    @cache
    def clips(animation_set: str) -> set[str]:
        return {clip["name"] for clip in read_gltf(mod.raw(animation_set)).document.get("animations", ())}

    def resolve(line: VoiceLine) -> list[str]:
        lipmap, voice_map = registered("lipmaps", line.language), registered("vomaps", line.language)
        with _understanding(mod.raw(lipmap).parent):
            if not (animation_set := sets(lipmap).get((path_hash(line.scene), line.voice_tag))):
                raise LipwrightError(f"{lipmap} has no set for voice tag {line.voice_tag} in {line.scene}.")
            if line.clip not in clips(animation_set):
                raise LipwrightError(f"{animation_set} has no clip {line.clip}.")
            if not (voice := voices(voice_map).get(line.ruid, {}).get(line.gender)):
                raise LipwrightError(f"{voice_map} has no entry for {line.ruid}.")
        return [lipmap, animation_set, voice_map, voice]

    return resolve


def _read_sets(path: Path) -> dict[tuple[int, int], str]:
    with _understanding(path):
        root = _root(path)
        # ArchiveXL drops a whole map whose lists differ in length.
        return {
            (int(scene), int(tag)): depot_path(reference["DepotPath"]["$value"])
            for scene, entry in zip(root["scenePaths"], root["sceneEntries"], strict=True)
            for tag, reference in zip(entry["actorVoiceTags"], entry["animSets"], strict=True)
        }


def _read_voices(path: Path) -> dict[int, dict[str, str]]:
    with _understanding(path):
        return {
            int(entry["stringId"]): {
                field[0]: depot_path(entry[field]["DepotPath"]["$value"]) for field in ("femaleResPath", "maleResPath")
            }
            for entry in _root(path)["root"]["Data"]["entries"]
        }


@contextmanager
def _understanding(path: Path) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise LipwrightError(f"A map or set at {path} is damaged ({error!r}).") from error


def _text(path: Path) -> str:
    return read_text(path, limit=_MAX_MAP_BYTES)


def _root(path: Path) -> Json:
    return json.loads(_text(path))["Data"]["RootChunk"]
