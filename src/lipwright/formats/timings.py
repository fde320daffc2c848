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
    listed: bool = True  # False for a format that is recognised only to say why it cannot be read


TIMELINE_WRITERS = {
    "json": TimelineWriter(".json", "Lipwright's timeline", "timeline_json"),
    "tsv": TimelineWriter(".tsv", "start, end, phone and viseme", "phone_tsv"),
    "textgrid": TimelineWriter(".TextGrid", "Praat's TextGrid", "textgrid"),
    "phn": TimelineWriter(".phn", "CSLU phone labels, in WorldBet", "cslu", "dumps_phones"),
    "wrd": TimelineWriter(".wrd", "CSLU word labels", "cslu", "dumps_words"),
}

# The first to recognise a file reads it, so those with the surest signs come first.
TIMING_READERS = (
    TimingReader("a Lipwright timeline", "timeline_json", "loads"),
    TimingReader("a Praat TextGrid", "textgrid"),
    TimingReader("CSLU or BaldiSync labels", "cslu"),
    TimingReader("SRT or WebVTT subtitles", "subtitles"),
    TimingReader("a Papagayo project", "papagayo"),
    TimingReader("Moho switch data", "moho", listed=False),
    TimingReader("Gentle's alignment", "gentle"),
    TimingReader("ElevenLabs character times", "elevenlabs"),
    TimingReader("Amazon Polly speech marks", "polly"),
    TimingReader("Azure visemes", "azure"),
    TimingReader("Rhubarb's cues", "rhubarb"),
    TimingReader("a list of timed phonemes", "phone_list"),
    TimingReader("Whisper or ElevenLabs word times", "whisper"),
    TimingReader("HTK labels", "htk"),
    TimingReader("rows of start, end and label", "phone_tsv"),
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
    """The timeline in a file of any format that we read, which is told by its content.

    A file of word or character times gives words and no phones. With the audio, the times are checked against it,
    silence that the file does not mark is added, and the timeline gets its prosody.
    """
    from lipwright.formats.timing_checks import check_times, fit_to_audio  # writers have no need of the audio stack

    text = read_text(Path(path), limit=MAX_BYTES)
    for reader in TIMING_READERS:
        module = import_module(f"lipwright.formats.{reader.module}")
        if module.recognise(text):
            try:
                timeline: Timeline = getattr(module, reader.function)(text)
                check_times(timeline)
                return fit_to_audio(timeline, audio) if audio else timeline
            except LipwrightError as error:
                raise LipwrightError(f"{path}, read as {reader.title}: {error}") from error
    cause = "is in no timing format that Lipwright reads" if text.strip() else "is empty"
    raise LipwrightError(f"{path} {cause}. Give a file in one of the formats that `lipwright formats` lists.")
