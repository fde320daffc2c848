"""`lipwright-rhubarb`: Rhubarb Lip Sync's command line, for the plug-ins and scripts that call it."""

import json
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lipwright.cli.streams import prepare_streams
from lipwright.model.errors import LipwrightError

if TYPE_CHECKING:
    from lipwright.model.clip import Clip

NAME, VERSION = "Rhubarb Lip Sync", "1.14.0"  # the plug-ins look for both
LEVELS = ("Trace", "Debug", "Info", "Warn", "Error", "Fatal")
FORMATS = ("dat", "tsv", "xml", "json")
_BAR = 20
_LOG_LINE = rb"\A\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\] \d+ \["  # as Rhubarb's own logs start too


@dataclass
class _Log:
    """Rhubarb's three ways of talking on stderr, and its log file."""

    file: Path
    quiet: bool
    machine: bool
    console_level: str
    file_level: str
    lines: list[str] = field(default_factory=list)  # for the log file
    introduced: bool = False

    def write(self, level: str, message: str, *, event: str = '"type": "log"', plain: str | None = None) -> None:
        """An `event` always reaches a program that listens. `plain` stands for it in a person's terminal."""
        if LEVELS.index(level) >= LEVELS.index(self.file_level):
            self.lines.append(f"[{time.strftime('%Y-%m-%d %H:%M:%S')}] 1 [{level}] {message}\n")
        shown = LEVELS.index(level) >= LEVELS.index(self.console_level)
        if self.quiet:
            if shown:
                heading = "" if self.introduced else f"{NAME} {VERSION} processing file {self.file}:\n"
                self.introduced = True
                click.echo(f"{heading}[{level}] {message}", err=True)
        elif self.machine:
            if shown or plain is not None:
                entry = f'"log": {{ "level": "{level}", "message": {json.dumps(message)} }}'
                click.echo(f"{{ {event}, {entry} }}", err=True)
        elif plain or (plain is None and shown):
            click.echo(plain or f"[{level}] {message}", err=True)

    def start(self) -> None:
        message = f"Application startup. Input file: {self.file}."
        event = f'"type": "start", "file": {json.dumps(str(self.file))}'
        self.write("Info", message, event=event, plain=f"Generating lip sync data for {self.file}.")

    def progress(self, percent: int) -> None:
        bar = f"Progress: [{'#' * _BAR}] 100%" if percent == 100 else ""
        self.write(
            "Trace", f"Progress: {percent}%", event=f'"type": "progress", "value": {percent / 100:.2f}', plain=bar
        )

    def describe(self, clip: "Clip") -> None:
        for note in clip.timeline.notes:
            self.write("Warn", note.message)
        for kind, spans in (("word", clip.timeline.words), ("phone", clip.timeline.phones), ("shape", clip.cues)):
            for label, start, end, *_ in spans:
                if (kind, label) != ("phone", "SIL"):
                    self.write("Debug", f"##{kind}[{start:.2f}-{end:.2f}]: {label}")

    def succeed(self) -> None:
        self.write("Info", "Application terminating normally.", event='"type": "success"', plain="Done.")

    def fail(self, reason: str) -> None:
        message = f"Application terminating with error: {reason}"
        event = f'"type": "failure", "reason": {json.dumps(reason)}'
        self.write("Fatal", message, event=event, plain=f"[Fatal] {message}")


@dataclass(frozen=True)
class _Call:
    file: Path
    recognizer: str
    format: str
    dialog: Path | None
    extended: str
    dat_fps: float
    blair: bool
    output: Path | None
    threads: int
    log_file: Path | None
    overwrite: bool


def _choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


_PATH = click.Path(path_type=Path, readable=False)  # a bad path is an event for the plug-in, not a wrong call


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.argument("file", type=_PATH, metavar="INPUTFILE")
@click.option(
    "-r",
    "--recognizer",
    type=_choice("pocketSphinx", "phonetic"),
    default="pocketSphinx",
    help="Both use Lipwright's listener; phonetic ignores the dialog file.",
)
@click.option("-f", "--exportFormat", "format", type=_choice(*FORMATS), default="tsv", help="The output's format.")
@click.option("-d", "--dialogFile", "dialog", type=_PATH, help="A text file of the words spoken.")
@click.option("--extendedShapes", "extended", default="GHX", help="The shapes to use besides A to F.")
@click.option("--datFrameRate", "dat_fps", default=24.0, help="Frames a second, for dat.")
@click.option("--datUsePrestonBlair", "blair", is_flag=True, help="Name the shapes as Preston Blair did, for dat.")
@click.option("-o", "--output", type=_PATH, help="The file to write, in place of stdout.")
@click.option("--threads", default=1, help="Accepted; one thread does the work.")
@click.option("-q", "--quiet", is_flag=True, help="Print only errors on stderr.")
@click.option("--machineReadable", "machine", is_flag=True, help="Print a line of JSON for each event on stderr.")
@click.option("--consoleLevel", "console_level", type=_choice(*LEVELS), default="Error", help="The least to print.")
@click.option("--logFile", "log_file", type=_PATH, help="A file to write the log to.")
@click.option("--logLevel", "file_level", type=_choice(*LEVELS), default="Debug", help="The least to log there.")
@click.option("--overwrite", is_flag=True, help="Replace an output or a log that is some other kind of file.")
@click.version_option(VERSION, "--version", message=f"\n{NAME} version {VERSION}\n")
def command(quiet: bool, machine: bool, console_level: str, file_level: str, **options: Any) -> int:
    """Find the 2D mouth shapes for a recording, taking Rhubarb Lip Sync's options and giving its formats."""
    call = _Call(**options)
    log = _Log(call.file, quiet, machine, console_level, file_level)
    try:
        _save_log(call, log)  # a log that cannot be written is known before the work
        _run(call, log)
        _save_log(call, log)
    except Exception as error:  # even a fault of ours, since Rhubarb for Spine waits for ever without an event
        log.fail(str(error) if isinstance(error, LipwrightError) else f"A fault in Lipwright: {error!r}")
        with suppress(LipwrightError):
            _save_log(call, log)
        return 1
    return 0


def _save_log(call: _Call, log: _Log) -> None:
    if call.log_file:
        from lipwright.media.outputs import marked, save_outputs

        content = {call.log_file: "".join(log.lines).encode("utf-8", "replace")}
        save_outputs(content, marked(_LOG_LINE), inputs=(call.file, call.dialog), overwrite=call.overwrite)


def _run(call: _Call, log: _Log) -> None:
    # Imported here because Blender's add-on gives --version one second.
    from lipwright import rhubarb
    from lipwright.media.outputs import check_outputs, save_outputs

    if call.threads < 1:
        raise LipwrightError("Thread count must be 1 or higher.")
    shapes, inputs = rhubarb.shapes_of(call.extended), (call.file, call.dialog)
    log.start()
    log.progress(0)
    try:
        check_outputs(filter(None, [call.output]), rhubarb.is_cues, inputs=inputs, overwrite=call.overwrite)
        timeline = rhubarb.listen(call.file, call.dialog, call.recognizer)
        log.progress(90)
        clip, content = rhubarb.export(timeline, call.file, call.format, shapes, dat_fps=call.dat_fps, blair=call.blair)
        log.describe(clip)
        log.progress(100)
        # Rhubarb for Spine reads the result as soon as it sees "success", so all of it must be out by then.
        if call.output:
            save_outputs({call.output: content}, rhubarb.is_cues, inputs=inputs, overwrite=call.overwrite)
        else:
            click.echo(content.replace(b"\n", os.linesep.encode()), nl=False)
    except LipwrightError as error:
        raise LipwrightError(f"Error processing file {call.file}.\n{error}") from error
    log.succeed()


def _separated(arguments: Sequence[str]) -> Iterator[str]:
    """Rhubarb takes an option and its value in one argument, as "-f json", and scripts rely on that."""
    with_values = {
        flag
        for option in command.params
        if isinstance(option, click.Option) and not option.is_flag
        for flag in option.opts
    }
    rest = iter(arguments)
    for argument in rest:
        flag, space, value = argument.partition(" ")
        if argument == "--":
            yield from (argument, *rest)
        elif flag not in with_values:
            yield argument
        else:
            yield from (flag, value) if space else (flag, *islice(rest, 1))


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 1 for every error, a wrong call included, as Rhubarb does."""
    prepare_streams()
    arguments = list(_separated(sys.argv[1:] if arguments is None else arguments))
    try:
        # A plug-in's paths are literal: "take [1].wav" is no pattern.
        sys.exit(command.main(arguments, standalone_mode=False, windows_expand_args=False))
    except click.ClickException as error:
        click.echo(f"Invalid command-line arguments.\n{error.format_message()}\nPass --help for the options.", err=True)
        click.echo("[Fatal] Application terminating with error: Invalid command line.", err=True)
    except click.Abort:
        click.echo(err=True)
    sys.exit(1)
