"""The registry of timing formats: timelines written for other tools, and read from them."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lipwright.errors import LipwrightError
from lipwright.files import MEGABYTE, PathLike, read_text, write_files
from lipwright.timeline import Timeline

if TYPE_CHECKING:
    from lipwright.audio import Audio

MAX_BYTES = 100 * MEGABYTE


class TimelineWriter(NamedTuple):
    suffix: str
    title: str
    module: str  # in lipwright.formats; imported on first use
    function: str = "dumps"

    def encode(self, timeline: Timeline) -> bytes:
        text: str = getattr(import_module(f"lipwright.formats.{self.module}"), self.function)(timeline)
        return text.encode("utf-8")


class TimingReader(NamedTuple):
    title: str
    module: str  # in lipwright.formats, with `recognise(text) -> bool`
    function: str = "read"


TIMELINE_WRITERS = {
    "json": TimelineWriter(".json", "Lipwright's timeline", "timeline_json"),
    "tsv": TimelineWriter(".tsv", "start, end, phone and viseme", "phone_tsv"),
    "textgrid": TimelineWriter(".TextGrid", "Praat's TextGrid", "textgrid"),
}

# The first to recognise a file reads it, so those with the surest signs come first.
TIMING_READERS = (
    TimingReader("a Lipwright timeline", "timeline_json", "loads"),
    TimingReader("a Praat TextGrid", "textgrid"),
    TimingReader("rows of start, end and phone", "phone_tsv"),
)


def choose_timeline_writer(path: Path, name: str | None = None) -> TimelineWriter:
    """The writer of that name, or else the one for the path's suffix."""
    by_suffix = {writer.suffix.lower(): writer for writer in TIMELINE_WRITERS.values()}
    if writer := TIMELINE_WRITERS.get(name.lower()) if name else by_suffix.get(path.suffix.lower()):
        return writer
    asked = f"No timeline format is called {name!r}" if name else f"The suffix of {path} names no timeline format"
    known = ", ".join(f"{name} ({writer.suffix})" for name, writer in TIMELINE_WRITERS.items())
    raise LipwrightError(f"{asked}. Choose from {known}.")


def save_timeline(timeline: Timeline, path: PathLike, format: str | None = None) -> None:
    path = Path(path)
    write_files({path: choose_timeline_writer(path, format).encode(timeline)})


def read_timing(path: PathLike, *, audio: "Audio | None" = None) -> Timeline:
    """The timeline in a file of any format that we read, which is told by its content."""
    text = read_text(Path(path), limit=MAX_BYTES)
    for reader in TIMING_READERS:
        module = import_module(f"lipwright.formats.{reader.module}")
        if module.recognise(text):
            try:
                timeline: Timeline = getattr(module, reader.function)(text)
            except LipwrightError as error:
                raise LipwrightError(f"{path}, read as {reader.title}: {error}") from error
            return timeline
    raise LipwrightError(f"{path} is in no timing format that Lipwright reads. `lipwright formats` lists them.")
