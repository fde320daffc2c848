"""`lipwright preview`."""

from pathlib import Path

import click

from lipwright.api import bake
from lipwright.cli.face_options import face_options
from lipwright.cli.options import FILE, chosen_text, text_options
from lipwright.cli.stage_options import stage_options
from lipwright.motion import Style
from lipwright.studio import preview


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
    if output.suffix.lower() not in preview.SUFFIXES:
        raise click.UsageError(f"{output} is no page or video. End it with one of {' '.join(preview.SUFFIXES)}.")
    clip = bake(
        source,
        rig=rig or preview.default_rig(output),
        fps=fps,
        style=style,
        text=text,
        timing=timing,
        language=language,
        pronunciations=pronunciations,
    )
    written, notes = preview.save_preview(clip, output, style=style, inputs=[source, timing, pronunciations])
    for note in (*notes, *(f"{source}, at {note.start:.2f} s: {note.message}" for note in clip.timeline.notes)):
        click.echo(f"Note: {note}", err=True)
    click.echo(f"Wrote {written[0]}" + (f" to {written[-1].name}" if written[1:] else ""), err=True)
