"""A package for Unity's Package Manager. Each file has a .meta, which tells Unity the platforms of a library."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from lipwright.embed.libraries import libraries
from lipwright.embed.sources import host_files
from lipwright.live.runtime import built
from lipwright.model.rig import Rig
from lipwright.motion.style import Style
from lipwright.version import __version__

Targets = Mapping[str, Mapping[str, str]]  # the settings for each of Unity's build targets that takes a plug-in

_SOURCE = "source"
_TARGETS: dict[str, Targets] = {
    "windows-x86_64": {"Win64": {"CPU": "x86_64"}, "Editor": {"CPU": "x86_64", "OS": "Windows"}},
    "windows-arm64": {"Win64": {"CPU": "ARM64"}, "Editor": {"CPU": "ARM64", "OS": "Windows"}},
    "macos": {"OSXUniversal": {"CPU": "AnyCPU"}, "Editor": {"CPU": "AnyCPU", "OS": "OSX"}},
    "linux-x86_64": {"Linux64": {"CPU": "x86_64"}, "Editor": {"CPU": "x86_64", "OS": "Linux"}},
    "linux-arm64": {"EmbeddedLinux": {"CPU": "ARM64"}},
    "android-arm64": {"Android": {"CPU": "ARM64", "Is16KbAligned": "true"}},
    "android-arm32": {"Android": {"CPU": "ARMv7"}},
    "android-x86_64": {"Android": {"CPU": "X86_64", "Is16KbAligned": "true"}},
    _SOURCE: {"iOS": {}, "tvOS": {}, "VisionOS": {}, "WebGL": {}},
}
_GROUPS = {"Win64": "Standalone", "OSXUniversal": "Standalone", "Linux64": "Standalone", "iOS": "iPhone"}


def files(name: str, rig: Rig, style: Style) -> dict[str, bytes]:
    package = host_files("unity")
    manifest = json.loads(package["package.json"]) | {"version": __version__}
    return (
        package
        | {"package.json": json.dumps(manifest, indent=2).encode()}
        | {f"Plugins/{platform}/{file}": content for platform, (file, content) in libraries().items()}
        | {f"Plugins/{_SOURCE}/{file}": built(file) for file in ("lipwright.h", "lipwright.c")}
    )


def meta_files(names: Iterable[str], folder: Path) -> dict[str, bytes]:
    """For these files and their folders. One that is there already belongs to Unity, which rewrites them."""
    files = {PurePosixPath(name) for name in names}
    folders = {parent for file in files for parent in file.parents[:-1]}
    metas = {f"{path}.meta": _meta(path, is_folder=path in folders) for path in sorted(files | folders)}
    return {name: text.encode() for name, text in metas.items() if not (folder / name).exists()}


def _meta(path: PurePosixPath, *, is_folder: bool) -> str:
    """Scenes name a script by its GUID, so that depends on the path alone, and survives a new release."""
    guid = hashlib.sha256(f"lipwright/{path}".encode(errors="replace")).hexdigest()[:32]
    lines = ["fileFormatVersion: 2", f"guid: {guid}"]
    if is_folder:
        lines.append("folderAsset: yes")
    elif path.parts[0] == "Plugins":
        # Version 2 is what Unity 2021 writes, and the oldest that Unity 6 reads without a complaint.
        lines += ["PluginImporter:", "  serializedVersion: 2", "  platformData:"]
        for target, settings in {"Any": None, "Editor": None, **_TARGETS[path.parent.name]}.items():
            place = "Any: " if target == "Any" else f"{_GROUPS.get(target, target)}: {target}"
            given = dict(settings or {}) | ({"DefaultValueInitialized": "true"} if target == "Editor" else {})
            values = [f"        {key}: {value}" for key, value in given.items()]
            lines += ["  - first:", f"      {place}", "    second:", f"      enabled: {int(settings is not None)}"]
            lines += ["      settings:", *values] if values else ["      settings: {}"]
    return "\n".join(lines) + "\n"
