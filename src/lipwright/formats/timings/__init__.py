"""Timelines written for other tools, and read from them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from lipwright.formats import results
from lipwright.formats.timings import cslu, phone_tsv, textgrid, timeline_json
from lipwright.media.audio import Audio
from lipwright.media.companions import is_edits
from lipwright.media.files import MEGABYTE, PathLike, read_text, write_files
from lipwright.media.outputs import check_new_edits, save_outputs
from lipwright.model.dialogue import Dialogue
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline

MAX_BYTES = 100 * MEGABYTE


class TimelineWriter(NamedTuple):
    suffix: str
    title: str
    dumps: Callable[[Timeline], str]
    precedes: results.Precedes

    def __reduce__(self) -> tuple[Callable[..., "TimelineWriter"], tuple[Path]]:
        """A worker is sent the suffix alone, since a lambda cannot be pickled."""
        return choose_timeline_writer, (Path(f"line{self.suffix}"),)

    @property
    def stored_as(self) -> str:
        """What batch state calls this format."""
        return self.dumps.__module__.rpartition(".")[2]

    def encode(self, timeline: Timeline) -> bytes:
        return self.dumps(timeline).encode("utf-8")

    def save(self, path: Path, content: bytes, *, overwrite: bool) -> None:
        if is_edits(path) and self.dumps is timeline_json.dumps:
            check_new_edits(path)
            write_files({path: content})
        else:
            save_outputs({path: content}, lambda old: self.precedes(old, content), overwrite=overwrite)


TIMELINE_WRITERS = {
    "json": TimelineWriter(".json", "Lipwright's timeline", timeline_json.dumps, results.timeline),
    "tsv": TimelineWriter(".tsv", "start, end, phone and viseme", phone_tsv.dumps, results.phone_tsv),
    "textgrid": TimelineWriter(".TextGrid", "Praat's TextGrid", textgrid.dumps, results.textgrid),
    "phn": TimelineWriter(".phn", "CSLU phone labels, in WorldBet", cslu.dumps_phones, results.cslu),
    "wrd": TimelineWriter(".wrd", "CSLU word labels", cslu.dumps_words, results.cslu),
}


def choose_timeline_writer(path: Path, name: str | None = None) -> TimelineWriter:
    """The writer of that name, or else the one for the path's suffix."""
    by_suffix = {writer.suffix.lower(): writer for writer in TIMELINE_WRITERS.values()}
    if writer := TIMELINE_WRITERS.get(name.lower()) if name else by_suffix.get(path.suffix.lower()):
        return writer
    asked = f"No timeline format is called {name!r}" if name else f"The suffix of {path} names no timeline format"
    known = ", ".join(f"{name} ({writer.suffix})" for name, writer in TIMELINE_WRITERS.items())
    raise LipwrightError(f"{asked}. Choose from {known}.")


def save_timeline(timeline: Timeline, path: PathLike, format: str | None = None, *, overwrite: bool = False) -> None:
    """Only an earlier timeline in this format is replaced, unless `overwrite` is set. A line's edits never are."""
    writer = choose_timeline_writer(Path(path), format)
    writer.save(Path(path), writer.encode(timeline), overwrite=overwrite)


def read_timing(path: PathLike, *, audio: Audio | None = None) -> Timeline:
    """The timeline in a file of any format that we read, which is told by its content.

    A file of word or character times gives words and no phones. With the audio, the times are checked against it,
    silence that the file does not mark is added, and the timeline gets its prosody.
    """
    # Most lines come with no timing file, and need none of the readers.
    from lipwright.formats.timings.checks import check_times, fit_to_audio
    from lipwright.formats.timings.readers import TIMING_READERS

    text = read_text(Path(path), limit=MAX_BYTES)
    for reader in TIMING_READERS:
        if reader.recognise(text):
            try:
                timeline = reader.read(text)
                check_times(timeline)
                return fit_to_audio(timeline, audio) if audio else timeline
            except LipwrightError as error:
                raise LipwrightError(f"{path}, read as {reader.title}: {error}") from error
    cause = "is in no timing format that Lipwright reads" if text.strip() else "is empty"
    raise LipwrightError(f"{path} {cause}. Give a file in one of the formats that `lipwright formats` lists.")


def read_dialogue(path: PathLike) -> Dialogue:
    """Who says what in subtitles, a TextGrid or a script. A file that cannot say so gives no passages."""
    from lipwright.formats.scripts import read_transcript
    from lipwright.formats.timings.checks import check_times
    from lipwright.formats.timings.readers import TIMING_READERS

    text = read_text(Path(path), limit=MAX_BYTES)
    if not (reader := next((reader for reader in TIMING_READERS if reader.recognise(text)), None)):
        return read_transcript(text)
    try:
        dialogue = reader.read_dialogue(text) if reader.read_dialogue else Dialogue()
        for timeline in dialogue.aligned.values():
            check_times(timeline)
        if dialogue.passages:
            check_times(Timeline((), tuple(piece for passage in dialogue.passages for piece in passage.pieces)))
    except LipwrightError as error:
        raise LipwrightError(f"{path}, read as {reader.title}: {error}") from error
    return dialogue
