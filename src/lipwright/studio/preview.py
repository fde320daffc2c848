"""A clip as something to watch: a page or a video, by the suffix of the output."""

from collections.abc import Iterable
from pathlib import Path

from lipwright import video
from lipwright.media.files import write_files
from lipwright.model.clip import Clip
from lipwright.motion import Style
from lipwright.studio import HEAD, page
from lipwright.studio.stage import set_stage

PAGES = (".html", ".htm")
SUFFIXES = PAGES + video.SUFFIXES


def default_rig(output: Path) -> str | Path:
    return HEAD if output.suffix.lower() in PAGES else "rhubarb"


def save_preview(
    clip: Clip, output: Path, *, style: Style, inputs: Iterable[Path | None] = ()
) -> tuple[list[Path], tuple[str, ...]]:
    """The files written, and what the user should be told about the face. `style` is the one that the clip has."""
    if output.suffix.lower() not in PAGES:
        return video.save_video(clip, output), clip.rig.notes
    stage = set_stage(clip.rig, fps=clip.fps)
    html = page.preview(stage, clip.audio.name if clip.audio else clip.name, clip.timeline, clip.audio, style)
    write_files({output: html}, inputs=[clip.audio, *clip.rig.files, *inputs])
    return [output], stage.notes
