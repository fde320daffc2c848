"""The flags and argument types that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lipwright.rigs import as_typed
from lipwright.rigs.animate import MAX_FPS, MIN_FPS

Command = Callable[..., Any]
Flag = Callable[[Command], Command]

FILE = click.Path(dir_okay=False, readable=False, path_type=Path)  # whoever reads it says better what is wrong
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def stacked(*flags: Flag) -> Flag:
    """One decorator for several flags, which the help lists in this order."""

    def decorate(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate


def fps_option(default: float) -> Flag:
    kind = click.FloatRange(MIN_FPS, MAX_FPS)
    return click.option("--fps", metavar="N", type=kind, default=default, show_default=True, help="Frames a second.")


def rig_option(default: str) -> Flag:
    """`default` is in words: the command chooses."""
    described = f"A preset, a head (glTF, VRM or FBX), a rig file, or a folder of 2D mouths.  [default: {default}]"
    return click.option("--rig", metavar="RIG", help=described, callback=lambda _context, _option, rig: as_typed(rig))


overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace a file that is not an earlier result, or is read-only."
)
text_options = stacked(
    click.option("--text", help="The transcript, in place of NAME.txt beside the audio."),
    click.option("--no-text", is_flag=True, help="Ignore transcripts, and only listen."),
    click.option("--timing", type=FILE, help="Take the times from another tool's file."),
)
language_options = stacked(
    click.option("--language", metavar="CODE", help="The transcripts' language, if it is not English."),
    click.option("--pronunciations", type=FILE, help="Your own words, each with its ARPAbet or /IPA/."),
)


def chosen_text(text: str | None, *, no_text: bool) -> str | None:
    """The `text` to pass to `align`."""
    if no_text and text is not None:
        raise click.UsageError("--text and --no-text contradict each other. Pass one of them.")
    if text and Path(text).suffix and os.path.isfile(text):  # noqa: PTH113 (Path.is_file raises for a long text)
        raise click.UsageError(
            f"--text takes the words, and {text} is a file. Pass a script or subtitles with --timing, "
            "or put a transcript beside the recording as NAME.txt."
        )
    return "" if no_text else text
