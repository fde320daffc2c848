"""What the editor's Export menu offers. Each export is a download, so the editor writes nothing but edits."""

import io
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

from lipwright.formats.options import Options
from lipwright.formats.timings import TIMELINE_WRITERS
from lipwright.formats.writers import WRITERS, Writer, kind_of, render_clips
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.model.timeline import Timeline
from lipwright.motion import Style
from lipwright.rigs import PRESETS, load_rig
from lipwright.rigs.animate import animate
from lipwright.studio import HEAD, page
from lipwright.studio.stage import Stage
from lipwright.video import save_video

_TIMELINES = {f"timeline-{name}": writer for name, writer in TIMELINE_WRITERS.items()}
_VIDEOS = {"mp4": "the 2D mouth, with sound", "gif": "the 2D mouth", "png": "the 2D mouth's frames, with alpha"}
MENU = {
    "Animation": {name: f"{name}: {writer.summary}" for name, writer in WRITERS.items()},
    "Timings": {name: f"{writer.suffix[1:]}: {writer.title}" for name, writer in _TIMELINES.items()},
    "To watch": {
        "html": "html: this page, as a preview",
        **{name: f"{name}: {title}" for name, title in _VIDEOS.items()},
    },
}


def export(
    format: str, timeline: Timeline, recording: Path, stage: Stage, style: Style, options: Options
) -> tuple[str, bytes]:
    """A file's name and content. A format of several files comes as a ZIP."""
    name = recording.stem
    if timings := _TIMELINES.get(format):
        return name + timings.suffix, timings.encode(timeline)
    if format == "html":
        return f"{name}.html", page.preview(stage, recording.name, timeline, recording, style)
    writer = WRITERS.get(format)
    if not writer and format not in _VIDEOS:
        raise LipwrightError(f"There is no format {format!r}. Reload the page.")
    rig = _rig_for(writer, stage.rig) if writer else stage.flat
    clip = replace(animate(timeline, rig, fps=stage.fps, style=style), name=name, audio=recording)
    if writer:
        rendered = render_clips([clip], recording.with_name(name + writer.suffix), writer, options)
        files = {path.name: content for path, content in rendered.items()}
    else:
        with tempfile.TemporaryDirectory() as scratch:
            files = {path.name: path.read_bytes() for path in save_video(clip, Path(scratch, f"{name}.{format}"))}
    if len(files) == 1:
        return files.popitem()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for member, content in files.items():
            archive.writestr(member, content)
    return f"{name}.zip", packed.getvalue()


def _rig_for(writer: Writer, rig: Rig) -> Rig:
    """The rig on show if the format can hold it, and otherwise the format's own."""
    # A format that takes names alone is one program's, and no other preset's names mean anything to that program.
    foreign = writer.takes == ("names",) and rig.name in PRESETS
    # The bundled head is only there to be seen, so an engine's file must not name its meshes.
    if kind_of(rig) in writer.takes and not foreign and not (rig.head and rig.head.path == HEAD):
        return rig
    return load_rig(HEAD if writer.takes == ("head",) else writer.default_rig)
