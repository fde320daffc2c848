"""`lipwright-rhubarb`: Rhubarb Lip Sync's command line, for the plug-ins and scripts that call it."""

import json
import os
import sys
import time
import wave
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lipwright.cli.streams import prepare_streams
from lipwright.media.files import read_text, refuse_overwriting, write_files
from lipwright.model.errors import LipwrightError

if TYPE_CHECKING:
    from lipwright.model.timeline import Timeline

NAME, VERSION = "Rhubarb Lip Sync", "1.14.0"  # the plug-ins look for both
LEVELS = ("Trace", "Debug", "Info", "Warn", "Error", "Fatal")
_WRITER_OF = {"dat": "moho", "tsv": "rhubarb-tsv", "xml": "rhubarb-xml", "json": "rhubarb-json"}
_BASIC_SHAPES, _EXTENDED_SHAPES = "ABCDEF", "GHX"
_FPS = 100  # Rhubarb's times are centiseconds
_BAR = 20
_EMPTY_WAV_BYTES = 200  # room for any header, and not for a sound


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
@click.option("-f", "--exportFormat", "format", type=_choice(*_WRITER_OF), default="tsv", help="The output's format.")
@click.option("-d", "--dialogFile", "dialog", type=_PATH, help="A text file of the words spoken.")
@click.option("--extendedShapes", "extended", default=_EXTENDED_SHAPES, help="The shapes to use besides A to F.")
@click.option("--datFrameRate", "dat_fps", default=24.0, help="Frames a second, for dat.")
@click.option("--datUsePrestonBlair", "blair", is_flag=True, help="Name the shapes as Preston Blair did, for dat.")
@click.option("-o", "--output", type=_PATH, help="The file to write, in place of stdout.")
@click.option("--threads", default=1, help="Accepted; one thread does the work.")
@click.option("-q", "--quiet", is_flag=True, help="Print only errors on stderr.")
@click.option("--machineReadable", "machine", is_flag=True, help="Print a line of JSON for each event on stderr.")
@click.option("--consoleLevel", "console_level", type=_choice(*LEVELS), default="Error", help="The least to print.")
@click.option("--logFile", "log_file", type=_PATH, help="A file to write the log to.")
@click.option("--logLevel", "file_level", type=_choice(*LEVELS), default="Debug", help="The least to log there.")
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
        _save(call.log_file, "".join(log.lines).encode("utf-8", "replace"), call)


def _save(path: Path, content: bytes, call: _Call) -> None:
    write_files({path: content}, inputs=(call.file, call.dialog))


def _run(call: _Call, log: _Log) -> None:
    if call.threads < 1:
        raise LipwrightError("Thread count must be 1 or higher.")
    if strangers := set(call.extended.upper()) - set(_BASIC_SHAPES + _EXTENDED_SHAPES):
        raise LipwrightError(f"{min(strangers)} is not a valid Shape value. The extended shapes are G, H and X.")
    log.start()
    log.progress(0)
    try:
        refuse_overwriting([call.output] if call.output else [], (call.file, call.dialog))
        content = _animate(call, log)
        log.progress(100)
        # Rhubarb for Spine reads the result as soon as it sees "success", so all of it must be out by then.
        if call.output:
            _save(call.output, content, call)
        else:
            click.echo(content.replace(b"\n", os.linesep.encode()), nl=False)
    except LipwrightError as error:
        raise LipwrightError(f"Error processing file {call.file}.\n{error}") from error
    log.succeed()


def _animate(call: _Call, log: _Log) -> bytes:
    # Imported here because Blender's add-on gives --version one second.
    from lipwright.formats.options import Options
    from lipwright.formats.writers import WRITERS
    from lipwright.rigs.animate import animate
    from lipwright.rigs.drawings import PRESTON_BLAIR, RHUBARB, drawing_rig

    names = PRESTON_BLAIR if call.blair and call.format == "dat" else RHUBARB
    rig = drawing_rig("rhubarb", {shape: names[shape] for shape in _BASIC_SHAPES + call.extended.upper()})
    timeline = _listen(call)
    log.progress(90)
    # Frames are chosen at the rate of the file, so that none of its closures falls between two of them.
    clip = replace(animate(timeline, rig, fps=call.dat_fps if call.format == "dat" else _FPS), audio=call.file)
    for note in timeline.notes:
        log.write("Warn", note.message)
    for kind, spans in (("word", timeline.words), ("phone", timeline.phones), ("shape", clip.cues)):
        for label, start, end, *_ in spans:
            if (kind, label) != ("phone", "SIL"):
                log.write("Debug", f"##{kind}[{start:.2f}-{end:.2f}]: {label}")
    (content,) = WRITERS[_WRITER_OF[call.format]].load()([clip], call.file, Options()).values()
    return content


def _listen(call: _Call) -> "Timeline":
    from lipwright.api import MAX_TRANSCRIPT_BYTES, align
    from lipwright.model.timeline import Timeline

    text = read_text(call.dialog, limit=MAX_TRANSCRIPT_BYTES) if call.dialog else ""
    if _is_empty_wav(call.file):
        return Timeline(())
    return align(call.file, text="" if call.recognizer == "phonetic" else text)


def _is_empty_wav(path: Path) -> bool:
    """Rhubarb answers one with a single rest. The size is checked too, since a streamed header also says 0."""
    with suppress(OSError, EOFError, RuntimeError, wave.Error), wave.open(str(path)) as sound:
        return not sound.getnframes() and path.stat().st_size < _EMPTY_WAV_BYTES
    return False


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 1 for every error, a wrong call included, as Rhubarb does."""
    prepare_streams()
    try:
        # A plug-in's paths are literal: "take [1].wav" is no pattern.
        sys.exit(command.main(arguments, standalone_mode=False, windows_expand_args=False))
    except click.ClickException as error:
        click.echo(f"Invalid command-line arguments.\n{error.format_message()}\nPass --help for the options.", err=True)
        click.echo("[Fatal] Application terminating with error: Invalid command line.", err=True)
    except click.Abort:
        click.echo(err=True)
    sys.exit(1)
