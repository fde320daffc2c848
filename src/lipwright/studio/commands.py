"""The command that gives the same file as an export."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from lipwright.batch.settings import Settings
from lipwright.formats.curves.godot import project_of
from lipwright.formats.options import Options
from lipwright.formats.writers import WRITERS
from lipwright.studio.exports import TIMELINES, TO_WATCH, EditedLine, file_name, stand_in_for
from lipwright.studio.folder import Folder
from lipwright.studio.preview import Viewing
from lipwright.video.options import CameraView

Values = dict[str, Any]
_HEARING = ("language", "pronunciations", "text", "timing")
_OF_FORMATS = tuple(field.name for field in fields(Options))


class Command(NamedTuple):
    command: str
    note: str


def command_for(format: str, take: EditedLine, cast: Sequence[EditedLine], viewing: Viewing, folder: Folder) -> Command:
    """It is for the folder in which the editor was started, and writes there."""
    line, name, notes = take.line, file_name(format, take.line), []
    wanted, picks, rest = [_values(take.line.settings, take)], line.arguments, ["-o", name]
    if format in TO_WATCH:
        verb, rest = "preview", [*_viewing_flags(viewing), *rest]
        wanted = [_without(_values(member.line.settings, member), _OF_FORMATS) for member in cast]
        picks = line.scene_arguments if line.scene else picks
    elif format in TIMELINES:
        verb, rest = "align", ["-f", format.removeprefix("timeline-"), *rest]
        wanted = [{key: wanted[0][key] for key in _HEARING}]
    else:
        verb, rest = "bake", ["-f", format, *rest]
        if rig := stand_in_for(WRITERS[format], take):
            wanted[0]["rig"] = rig
            notes += [f"This format cannot hold {take.rig.name}, so it takes {Path(rig).name}."] if take.rig else []
        if format.startswith("godot") and not line.cut and not project_of(line.source):
            notes.append(f"{line.source.name} is in no Godot project, so keep the downloaded clip in its folder.")
    takes = cast if format in TO_WATCH else [take]
    flags = _flags_for(wanted, takes, folder)
    if flags is None:
        flags = [*_project_flag(folder.project)]
        notes.append("No option overrides a speaker's or a row's own settings. Put these in the project file or sheet.")
    words = ["lipwright", verb, _path(folder.source), *picks, *flags, *rest]
    return Command(subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words), " ".join(notes))


def _flags_for(wanted: Sequence[Values], takes: Sequence[EditedLine], folder: Folder) -> list[str] | None:
    """Options that give each line its values: on top of the project file if that can be, or else without it."""
    for base in (folder.project, Settings()):
        tables = [base.speakers.get(take.line.speaker, {}) for take in takes]
        rows = [take.line.row for take in takes]
        changes: Values = {}
        for values, table, row in zip(wanted, tables, rows, strict=True):
            usual = _values(base.changed(**table).changed(**row))
            changes |= {key: value for key, value in values.items() if value != usual[key]}
        results = (
            _values(base.changed(**changes).changed(**table).changed(**row))
            for table, row in zip(tables, rows, strict=True)
        )
        if all(result.items() >= values.items() for result, values in zip(results, wanted, strict=True)):
            return [*_project_flag(base), *_flags(changes)]
    return None


def _values(settings: Settings, take: EditedLine | None = None) -> Values:
    """Each setting by the name of its option."""
    style = dict(vars(take.style if take else settings.style))
    intensity = style.pop("intensity")
    style["expression"] += "" if intensity == 1 else f":{intensity:g}"
    return {key: getattr(settings, key) for key in ("rig", "fps", *_HEARING)} | style | vars(settings.options)


def _without(values: Values, keys: Sequence[str]) -> Values:
    return {key: value for key, value in values.items() if key not in keys}


def _project_flag(settings: Settings) -> list[str]:
    return ["--project", _path(settings.path)] if settings.path else []


def _viewing_flags(viewing: Viewing) -> Iterator[str]:
    video = viewing.video
    camera = {key: value for key, value in video.camera._asdict().items() if value != getattr(CameraView(), key)}
    given = {
        "size": video.size and "{}x{}".format(*video.size),
        "background": video.background,
        "captions": video.captions,
    }
    return _flags({"view": viewing.view, **camera} | {key: value for key, value in given.items() if value})


def _flags(values: Mapping[str, Any]) -> Iterator[str]:
    for key, value in values.items():
        flag = key.replace("_", "-")
        if (key, value) == ("text", ""):
            yield "--no-text"
        elif isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        else:
            yield f"--{flag}"
            yield _path(value) if isinstance(value, Path) else str(value).removesuffix(".0" * isinstance(value, float))


def _path(path: Path) -> str:
    """One that starts like an option must not be taken for one."""
    return f"./{path}" if str(path).startswith("-") else str(path)
