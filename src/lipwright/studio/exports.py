"""What the editor's Export dialog offers. Each export is a download, so the editor writes nothing but edits."""

import io
import os
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lipwright.batch.opening import OpenLine
from lipwright.formats.timings import TIMELINE_WRITERS
from lipwright.formats.writers import WRITERS, Writer, kind_of, render_clips
from lipwright.media.wav import wav_bytes
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.model.timeline import Timeline
from lipwright.motion import Style
from lipwright.rigs import PRESETS, load_rig
from lipwright.rigs.animate import animate
from lipwright.studio import HEAD
from lipwright.studio.preview import Casting, Viewing, save_preview
from lipwright.studio.stage import PROBE

TIMELINES = {f"timeline-{name}": writer for name, writer in TIMELINE_WRITERS.items()}
VIDEOS = {
    "mp4": "a video, with sound",
    "webm": "a video, with sound and transparency",
    "mov": "ProRes for a video editor, with sound and transparency",
    "gif": "a silent loop",
    "png": "a picture for each frame, with transparency",
}
TO_WATCH = {"html": "this page, as a preview", **VIDEOS}
MENU = {
    "Animation": {name: f"{name}: {writer.summary}" for name, writer in WRITERS.items()},
    "Timings": {name: f"{writer.suffix[1:]}: {writer.title}" for name, writer in TIMELINES.items()},
    "To watch": {name: f"{name}: {title}" for name, title in TO_WATCH.items()},
}


class EditedLine(NamedTuple):
    """A line as the page has it."""

    line: OpenLine
    timeline: Timeline
    rig: Rig | None  # the user's own
    style: Style


def file_name(format: str, line: OpenLine) -> str:
    if format in TO_WATCH:
        return f"{(line.scene or line.name).rpartition('/')[2]}.{format}"
    if not (writer := WRITERS.get(format) or TIMELINES.get(format)):
        raise LipwrightError(f"There is no format {format!r}. Reload the page.")
    return line.name.rpartition("/")[2] + writer.suffix


def export(format: str, take: EditedLine, cast: Sequence[EditedLine], viewing: Viewing) -> tuple[str, bytes]:
    """A file's name and content. What is to watch shows the whole `cast`. A format of several files comes as a ZIP."""
    line, name = take.line, file_name(format, take.line)
    if format in TIMELINES:
        return name, TIMELINES[format].encode(take.timeline)
    writer = WRITERS.get(format)
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, name)
        if writer:
            files = _clip_files(writer, take, output)
        else:
            castings = [Casting(member.timeline, member.rig, member.style) for member in cast]
            saved = save_preview(line.scene or line.name, castings, line.sound, output, viewing, fps=line.settings.fps)
            files = {path.name: path.read_bytes() for path in saved.files}
    if len(files) == 1:
        return files.popitem()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for member, content in files.items():
            archive.writestr(member, content)
    return f"{name.removesuffix(writer.suffix if writer else f'.{format}')}.zip", packed.getvalue()


def _clip_files(writer: Writer, take: EditedLine, scratch: Path) -> dict[str, bytes]:
    """As if it were baked beside its recording. A line cut from a long take brings its own sound, if it names one."""
    line, name = take.line, scratch.name.removesuffix(writer.suffix)
    voice = scratch.with_name(f"{name}.wav") if line.cut else line.source
    if line.cut:
        voice.write_bytes(wav_bytes(line.sound(None)))
    rig = load_rig(stand_in_for(writer, take) or take.rig or writer.default_rig)
    clip = replace(animate(take.timeline, rig, fps=line.settings.fps, style=take.style), name=name, audio=voice)
    rendered = render_clips([clip], voice.with_name(scratch.name), writer, line.settings.options)
    files = {path.name: content for path, content in rendered.items()}
    named = line.cut and any(os.fsencode(voice.name) in content for content in files.values())
    return files | ({voice.name: voice.read_bytes()} if named else {})


def stand_in_for(writer: Writer, take: EditedLine) -> str | Path | None:
    """The rig that a format takes because it cannot hold the user's."""
    own = HEAD if writer.takes == ("head",) else writer.default_rig
    if not take.rig:
        writer.check(load_rig(own))
        return HEAD if own == HEAD else None
    # A format that takes names alone is one program's, and no other preset's names mean anything to that program.
    foreign = writer.takes == ("names",) and take.rig.name in PRESETS
    if kind_of(take.rig) not in writer.takes:
        writer.check(load_rig(own))
        return own
    return (
        own
        if foreign or (not _holds(writer, take.rig, take.line) and _holds(writer, load_rig(own), take.line))
        else None
    )


def _holds(writer: Writer, rig: Rig, line: OpenLine) -> bool:
    """Only a trial tells, since a format may also need certain shapes."""
    try:
        clip = replace(animate(PROBE, rig, fps=10), audio=line.source)
        render_clips([clip], line.source.with_suffix(writer.suffix), writer, line.settings.options)
    except LipwrightError:
        return False
    return True
