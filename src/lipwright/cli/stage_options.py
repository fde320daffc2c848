"""What `preview`, `edit`, `say` and `demo` share."""

import sys
import webbrowser
from collections.abc import Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

from lipwright.cli.options import EXISTING_FILE, Command, stacked
from lipwright.model.errors import LipwrightError
from lipwright.studio.preview import Viewing
from lipwright.video.options import CameraView, VideoOptions, parse_pair

_VIEWING = stacked(
    click.option(
        "--view",
        type=click.Choice(["2d", "3d"], case_sensitive=False),
        help="Show drawings or a head.  [default: 3d, but 2d in a video of a rig that has no head]",
    ),
    click.option("--turn", metavar="DEGREES", default=CameraView().turn, show_default=True, help="3D: turn the head."),
    click.option(
        "--tilt", metavar="DEGREES", default=CameraView().tilt, show_default=True, help="3D: look from above."
    ),
    click.option("--zoom", metavar="N", default=CameraView().zoom, show_default=True, help="3D: come closer."),
    click.option("--size", metavar="WxH", help="Video: pixels, as 1920x1080.  [default: the drawings', or 720x720]"),
    click.option("--background", metavar="COLOUR|FILE|none", help="Video: a colour, a picture, or transparency."),
    click.option("--mouth-at", metavar="X,Y", help="2D video: the mouth's centre, in pixels of the picture under it."),
    click.option("--pixel-art/--no-pixel-art", default=None, help="2D video: keep pixels square.  [default: by look]"),
    click.option("--captions", is_flag=True, help="Video: show the transcript."),
    click.option("--font", type=EXISTING_FILE, help="For the captions.  [default: the computer's own]"),
)


def viewing_options(command: Command) -> Command:
    """Add the flags of a page or a video to a command, which receives them as one `viewing`."""

    @wraps(command)
    def with_viewing(*arguments: Any, **values: Any) -> Any:
        try:
            video = VideoOptions(
                camera=CameraView(*map(values.pop, CameraView._fields)),
                size=parse_pair("--size", values.pop("size")),
                mouth_at=parse_pair("--mouth-at", values.pop("mouth_at")),
                **{name: values.pop(name) for name in ("background", "pixel_art", "captions", "font")},
            )
        except LipwrightError as error:
            raise click.UsageError(str(error)) from error
        return command(*arguments, viewing=Viewing(view=values.pop("view"), video=video), **values)

    return _VIEWING(with_viewing)


def listed(files: Sequence[Path]) -> str:
    """A video's frames are too many to name each."""
    return f"{files[0]} to {files[-1].name}" if len(files) > 2 else ", ".join(map(str, files))


def open_for_a_person(address: str) -> None:
    """Open the browser, unless a script is running us or there is only a text browser, which would block us."""
    if not (sys.stdout and sys.stdout.isatty()):
        return
    try:
        browser = webbrowser.get()
    except webbrowser.Error:
        return
    if browser.name not in ("www-browser", "links", "elinks", "lynx", "w3m"):
        webbrowser.open(address)
