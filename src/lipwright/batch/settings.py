"""How a batch of lines is baked, and the project file that states it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, get_args

from lipwright.formats.options import Options
from lipwright.formats.writers import choose_writer
from lipwright.media.files import MEGABYTE, PathLike, read_toml
from lipwright.model.errors import LipwrightError, check_range
from lipwright.model.rig import Rig
from lipwright.motion.style import LIFE, Style, parse_expression
from lipwright.rigs import PRESETS
from lipwright.rigs.animate import MAX_FPS, MIN_FPS

VERSION = 1
MAX_JOBS = 4096
MAX_BYTES = 1 * MEGABYTE
_STYLE = {field.name for field in fields(Style)}
_OPTIONS = {field.name for field in fields(Options)}
_PATHS = ("rig", "into", "pronunciations", "report")


def _kind(hint: Any) -> Any:
    """The type of the value in a project file for a field of this type."""
    kinds = get_args(hint) or (hint,)
    return bool if bool in kinds else int | float if float in kinds else int if int in kinds else str


# The type of each key's value in a project file. `Style` checks its own.
_SPEAKER_KEYS: dict[str, Any] = {
    **dict.fromkeys(_STYLE, object),
    **{field.name: _kind(field.type) for field in fields(Options)},
    **dict.fromkeys((*_PATHS, "language", "expression"), str),
    **{"fps": int | float, "life": bool},
}
_PROJECT_KEYS = _SPEAKER_KEYS | {"version": int, "formats": list, "languages": list, "speakers": dict}
_PROJECT_KEYS |= {"format": str | list, "no_text": bool, "jobs": int, "report": str}
_WANTED: dict[Any, str] = {
    str: "text in quotes, with / in paths",
    list: 'a list, such as ["a", "b"]',
    str | list: "a name in quotes",
    dict: "tables",
    bool: "true or false",
    int: "a whole number",
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    formats: tuple[str, ...] = ()  # none: the one that the output's suffix names, or CSV for a folder
    rig: PathLike | Rig | None = None  # None: each format's default
    fps: float = 30
    style: Style = field(default_factory=Style)
    options: Options = field(default_factory=Options)
    language: str | None = None
    pronunciations: PathLike | None = None
    text: str | None = None  # "" ignores every transcript; any other text is for one line only
    timing: PathLike | None = None  # for one line only
    speaker: str | None = None  # only this speaker's lines; "all" gives one face every line of a scene
    lines: tuple[str, ...] = ()  # only the lines of these names
    speakers: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # each one's arguments to `changed`
    languages: tuple[str, ...] = ()  # the names of folders that hold one language each
    jobs: int | None = None  # the command's worker processes; None: one for each core
    report: PathLike | None = None  # where the command writes its report
    path: Path | None = None  # the project file that these come from

    def __post_init__(self) -> None:
        check_range("fps", self.fps, MIN_FPS, MAX_FPS)
        if self.jobs is not None:
            check_range("jobs", self.jobs, 1, MAX_JOBS, whole=True)

    def changed(self, **changes: Any) -> "Settings":
        """A copy with new values for fields of its own, of its style or of its options."""
        if "life" in changes:
            changes = dict.fromkeys(LIFE, changes.pop("life")) | changes
        style = {key: changes.pop(key) for key in _STYLE & changes.keys()}
        options = {key: changes.pop(key) for key in _OPTIONS & changes.keys()}
        if "expression" in style:
            name, intensity = parse_expression(style["expression"])
            style = {"intensity": intensity} | style | {"expression": name}
        return replace(self, style=replace(self.style, **style), options=replace(self.options, **options), **changes)


def read_project(path: PathLike) -> Settings:
    """The settings in a project file. Paths in it start from its folder."""
    path = Path(path)
    document = read_toml(path, limit=MAX_BYTES)
    try:
        return replace(_project(document, path.parent), path=path)
    except LipwrightError as error:
        raise LipwrightError(f"{path}: {error}") from error


def _project(document: dict[str, Any], folder: Path) -> Settings:
    version = next((value for key, value in document.items() if key.lower() == "version"), VERSION)
    if isinstance(version, int) and version > VERSION:
        raise LipwrightError(f"it has version {version}, and this Lipwright reads up to {VERSION}. Upgrade Lipwright.")
    changes = _checked(document, _PROJECT_KEYS, folder)
    changes.pop("version", None)
    if changes.pop("no_text", False):
        changes["text"] = ""
    if formats := changes.pop("format", ()):
        changes["formats"] = (*changes.get("formats", ()), *([formats] if isinstance(formats, str) else formats))
    tables = changes.pop("speakers", {})
    settings = Settings().changed(**changes)
    for name in settings.formats:
        choose_writer("", name)
    speakers: dict[str, dict[str, Any]] = {}
    for name, table in tables.items():
        try:
            if not isinstance(table, dict) or name.casefold() in map(str.casefold, speakers):
                raise LipwrightError("give each speaker one table, under [speakers.NAME].")
            speakers[name] = _checked(table, _SPEAKER_KEYS, folder)
            settings.changed(**speakers[name])
        except LipwrightError as error:
            raise LipwrightError(f"for the speaker {name}, {error}") from error
    return replace(settings, speakers=speakers)


def _checked(table: dict[str, Any], kinds: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for spelling, value in table.items():
        key = spelling.lower().replace("-", "_")
        if key not in kinds:
            raise LipwrightError(f"there is no setting {spelling!r}. The settings are {', '.join(sorted(kinds))}.")
        if key in changes:
            raise LipwrightError(f"{key} is set twice. Remove one.")
        texts = value if isinstance(value, list) else [value] if isinstance(value, str) else []
        if not isinstance(value, kinds[key]) or not all(isinstance(text, str) and text.isprintable() for text in texts):
            raise LipwrightError(f"{key} is {value!r}. Give {_WANTED.get(kinds[key], 'a number')}.")
        if key in _PATHS and not (key == "rig" and value.lower() in PRESETS):
            value = folder / value.replace("\\", "/")
        changes[key] = tuple(value) if isinstance(value, list) else value
    return changes
