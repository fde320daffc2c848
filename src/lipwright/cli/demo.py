"""`lipwright demo`."""

from functools import partial
from pathlib import Path

import click

from lipwright.api import bake
from lipwright.cli.options import FOLDER
from lipwright.cli.stage_options import open_for_a_person
from lipwright.media import audio
from lipwright.motion import Style
from lipwright.studio import DEMO_LINE, HEAD
from lipwright.studio.preview import Casting, Viewing, save_preview


@click.command("demo")
@click.option("-o", "--output", metavar="DIR", type=FOLDER, default="lipwright-demo", show_default=True)
def command(output: Path) -> None:
    """Bake a bundled line on the bundled head, and write the head and a page that plays it."""
    model, html = output / "demo.glb", output / "demo.html"
    clip = bake(DEMO_LINE, rig=HEAD)
    clip.save(model)
    cast, voice = [Casting(clip.timeline, clip.rig, Style())], partial(audio.load, DEMO_LINE)
    save_preview(DEMO_LINE.name, cast, voice, html, Viewing(), fps=clip.fps)
    click.echo(
        f'Baked "{clip.timeline.text}"\n'
        f"Wrote {model}: the head with its animation, for any engine or glTF viewer.\n"
        f"Wrote {html}: open it to watch and listen.\n"
        "Now your own: lipwright bake line.wav --rig head.glb -o line.glb",
        err=True,
    )
    open_for_a_person(html.resolve().as_uri())
