"""`lipwright preview`."""

from pathlib import Path

import click

from lipwright import video
from lipwright.api import bake
from lipwright.cli.face_options import face_options
from lipwright.cli.options import FILE, chosen_text, text_options
from lipwright.cli.stage_options import stage_options
from lipwright.media.files import write_files
from lipwright.motion import Style
from lipwright.rigs import load_rig
from lipwright.studio import HEAD, page
from lipwright.studio.stage import set_stage

PAGES = (".html", ".htm")


@click.command("preview")
@click.argument("source", metavar="INPUT", type=FILE)
@click.option("-o", "--output", metavar="OUT", type=FILE, required=True, help="A .html, .mp4, .gif or .png file.")
@text_options
@stage_options
@face_options
def command(
    source: Path,
    output: Path,
    text: str | None,
    no_text: bool,
    timing: Path | None,
    rig: str | None,
    fps: float,
    language: str | None,
    pronunciations: Path | None,
    style: Style,
) -> None:
    """Write a page or a video that plays a line.

    INPUT is a recording or a timing file. OUT.html is one file that works offline. OUT.mp4 and OUT.gif show the 2D
    mouth, and OUT.png writes its frames, with alpha, as OUT_0001.png and so on.
    """
    text = chosen_text(text, no_text=no_text)
    if (suffix := output.suffix.lower()) not in PAGES + video.SUFFIXES:
        raise click.UsageError(f"{output} is no page or video. End it with one of .html {' '.join(video.SUFFIXES)}.")
    face = load_rig(rig or (HEAD if suffix in PAGES else "rhubarb"))
    clip = bake(
        source,
        rig=face,
        fps=fps,
        style=style,
        text=text,
        timing=timing,
        language=language,
        pronunciations=pronunciations,
    )
    if suffix in PAGES:
        stage = set_stage(face, fps=fps)
        html = page.preview(stage, source.name, clip.timeline, clip.audio, style)
        write_files({output: html}, inputs=[source, timing, *face.files, pronunciations])
        written, notes = [output], stage.notes
    else:
        written, notes = video.save_video(clip, output), face.notes
    for note in (*notes, *(f"{source}, at {note.start:.2f} s: {note.message}" for note in clip.timeline.notes)):
        click.echo(f"Note: {note}", err=True)
    click.echo(f"Wrote {written[0]}" + (f" to {written[-1].name}" if written[1:] else ""), err=True)
