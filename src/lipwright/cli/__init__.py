"""The `lipwright` command. Each subcommand is the `command` of the module of its name, imported only when called."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from lipwright.cli.streams import prepare_streams
from lipwright.model.errors import LipwrightError
from lipwright.version import __version__

# The summaries stand here so that `lipwright --help` imports no command.
COMMANDS = {
    "demo": "Bake a bundled line on the bundled head.",
    "bake": "Turn voice lines into facial animation.",
    "align": "Find the timed phones and words of voice lines.",
    "rig": "Say what a head has, lacks and will do.",
    "idle": "Make a looping clip for a character who is not speaking.",
    "formats": "List the formats that are read and written.",
    "preview": "Write a page or a video that plays a line.",
    "edit": "Correct lines by hand, in the browser.",
    "live": "Follow a microphone, a file or a stream as it plays.",
    "embed": "Write live lip sync for a game or a page, with no Python.",
    "serve": "Serve live lip sync to an engine.",
    "say": "Speak a text with a local voice, and bake it.",
    "blender": "Write the add-on for Blender.",
    "cyberpunk": "Make lip sync for new Cyberpunk 2077 voice lines.",
}

# Our matrices are too small to gain from threads, which take time to start and compete with the batch's workers.
# NumPy reads these when it is first imported, and workers inherit them.
for _variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ.setdefault(_variable, "1")
# Importing makes many objects and no garbage. Searching them, then and again at exit, is a tenth of one line's time.
gc.set_threshold(50_000)
atexit.register(gc.freeze)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group("lipwright", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="%(prog)s %(version)s")
def group() -> None:
    """Makes characters talk: a voice goes in, facial animation comes out."""


def main(args: Sequence[str] | None = None) -> NoReturn:
    """Exit with 0 on success, 1 when any input failed and 2 for a wrong call."""
    prepare_streams()
    try:
        group.main(args, prog_name="lipwright")
    except (LipwrightError, OSError) as error:  # the system's own message names the file and the cause too
        click.echo(f"Error: {error}", err=True)
        sys.exit(1)
