"""The folder that `lipwright embed` writes. It keeps a list of its files, which tells a user's edits from ours."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from lipwright.embed import c, godot, unity, web
from lipwright.live import lipface
from lipwright.media.outputs import holds, save_outputs
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.motion.style import Style
from lipwright.version import __version__

LIST, SUFFIX = "lipwright-files.json", ".lipface"
_LIST_VERSION = 1


class Host(NamedTuple):
    files: Callable[[str, Rig, Style], dict[str, bytes]]  # from the face's name, all but its .lipface
    next_step: str


HOSTS = {
    "web": Host(web.files, "Serve the folder with your page. example.html shows how to use it."),
    "godot": Host(godot.files, "With the folder in your project, add a LipwrightLiveFace or a LipwrightSpeaker."),
    "unity": Host(unity.files, "In Unity's Package Manager, choose Add package from disk, and its package.json."),
    "c": Host(c.files, "lipwright.h describes the calls, and example.c uses them."),
}


class Embedded(NamedTuple):
    face: Path
    notes: tuple[str, ...]


def embed(host: str, folder: Path, rig: Rig, style: Style, *, overwrite: bool = False) -> Embedded:
    """Write the host's folder, or add one more character to it. Files that the user has changed are not replaced."""
    if host == "godot":
        folder = godot.add_on_folder(folder)
    name = rig.path.stem if rig.path else rig.name
    files = {name + SUFFIX: lipface.pack(rig, style), "LICENSE.md": _licences()} | HOSTS[host].files(name, rig, style)
    if host == "unity":
        files |= unity.meta_files([*files, LIST], folder)
    earlier = _read_list(folder / LIST, host)
    digests = {relative: _digest(content) for relative, content in files.items()}
    notes = [*rig.notes, *_notes_on_old_faces(earlier, files, folder)]
    listed = earlier | {relative: [digest, __version__] for relative, digest in digests.items()}
    files[LIST] = json.dumps({"version": _LIST_VERSION, "host": host, "files": listed}, indent=1).encode()

    def is_ours(path: Path) -> bool:
        relative = path.relative_to(folder).as_posix()
        if relative == LIST:
            return bool(earlier)
        return _digest(path.read_bytes()) in (digests[relative], *earlier.get(relative, ())[:1])

    # An engine imports a file again when its time changes, and Windows cannot replace a library that is loaded.
    paths = {folder / relative: content for relative, content in files.items()}
    changed = {path: content for path, content in paths.items() if not (path.is_file() and holds(path, content))}
    save_outputs(changed, is_ours, inputs=rig.files, overwrite=overwrite)
    if host == "godot":
        godot.announce(folder)
    return Embedded(folder / (name + SUFFIX), tuple(notes))


def _read_list(path: Path, host: str) -> dict[str, list[str]]:
    """The digest of each file that was written here, and the release that wrote it."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        listing = json.loads(path.read_bytes())
        if listing["host"] != host:
            raise LipwrightError(f"{path.parent} was written for {listing['host']}. Give {host} a folder of its own.")
        return {relative: [str(digest), str(release)] for relative, (digest, release) in listing["files"].items()}
    return {}


def _notes_on_old_faces(earlier: Mapping[str, list[str]], files: Mapping[str, bytes], folder: Path) -> list[str]:
    return [
        f"{folder / name} was written by Lipwright {release}. Embed that character again too."
        for name, (_, release) in earlier.items()
        if name.endswith(SUFFIX) and name not in files and release != __version__ and (folder / name).exists()
    ]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:32]  # Git may change line ends


def _licences() -> bytes:
    """The runtime holds the listener's weights, whose training data must be credited wherever they go."""
    package = metadata.distribution("lipwright")
    return "\n".join(package.read_text(f"licenses/{name}") or "" for name in ("LICENSE", "NOTICE.md")).encode()
