"""Godot's add-on, with the GDExtension and the character's idle clip."""

from contextlib import suppress
from pathlib import Path

from lipwright.api import idle
from lipwright.embed.libraries import libraries
from lipwright.embed.sources import host_files
from lipwright.formats.options import Options
from lipwright.formats.writers import choose_writer, render_clips
from lipwright.media.files import write_files
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.motion.style import Style

ADD_ON, EXTENSION = "addons/lipwright", "lipwright.gdextension"
IDLE_SECONDS = 60  # long enough that nobody sees it repeat


def add_on_folder(folder: Path) -> Path:
    """Given a project, the add-on goes where Godot's users expect it."""
    return folder / ADD_ON if (folder / "project.godot").is_file() else folder


def announce(folder: Path) -> None:
    """Add the extension to the list in its project's cache.

    Godot would find it by itself, but a `--headless --import` that finds a new extension crashes as it exits.
    """
    folder = folder.resolve()
    if project := next((parent for parent in folder.parents if (parent / "project.godot").is_file()), None):
        path, line = (
            project / ".godot/extension_list.cfg",
            f"res://{(folder / EXTENSION).relative_to(project).as_posix()}",
        )
        with suppress(OSError, LipwrightError):
            known = path.read_bytes().splitlines() if path.exists() else []
            if line.encode() not in known:
                write_files({path: b"\n".join([*known, line.encode(), b""])})


def files(name: str, rig: Rig, style: Style) -> dict[str, bytes]:
    native = {platform: (f"bin/{platform}/{file}", content) for platform, (file, content) in libraries().items()}
    # Godot names a platform by its feature tags. The glue takes vectors of 32-bit floats, which "single" stands for.
    entries = "".join(f'{platform.replace("-", ".")}.single = "./{path}"\n' for platform, (path, _) in native.items())
    settings = 'entry_symbol = "lipwright_godot_init"\ncompatibility_minimum = "4.3"\n'
    extension = f"[configuration]\n\n{settings}\n[libraries]\n\n{entries}".encode()
    return (host_files(f"godot/{ADD_ON}") | dict(native.values()) | {EXTENSION: extension}) | _idle(
        f"{name}.idle.tres", rig, style
    )


def _idle(file: str, rig: Rig, style: Style) -> dict[str, bytes]:
    """Nothing for a face that has only a mouth."""
    try:
        clip = idle(rig, seconds=IDLE_SECONDS, style=style)
    except LipwrightError:
        return {}
    return {file: render_clips([clip], Path(file), choose_writer(file), Options())[Path(file)]}
