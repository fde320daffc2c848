"""What `preview`, `edit` and `demo` share."""

import sys
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lipwright.rigs.animate import MAX_FPS, MIN_FPS

FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
_FLAGS = (
    click.option("--rig", metavar="RIG", help="A head, a rig file, a preset, or a folder of 2D mouths as PNGs."),
    click.option(
        "--fps",
        metavar="N",
        type=click.FloatRange(MIN_FPS, MAX_FPS),
        default=30,
        help="Frames a second.  [default: 30]",
    ),
    click.option("--language", metavar="CODE", help="The transcript's language, if it is not English."),
    click.option("--pronunciations", type=FILE, help="Your own words, each with its ARPAbet or /IPA/."),
)


def stage_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command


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
