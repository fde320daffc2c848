"""ElevenLabs' character times, whole or streamed. Its lists of timed words are read as Whisper's are."""

from collections.abc import Iterator, Sequence

from lipwright.formats.marks import Mark, joined, timeline_of
from lipwright.formats.records import Record, has_key, parse
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline

_STARTS, _STREAMED_STARTS = "character_start_times_seconds", "char_start_times_ms"
_PLAIN, _NORMALISED = "alignment", "normalized_alignment"
_UNSPACED_STOPS = frozenset("，。！？、；：—…")


def recognise(text: str) -> bool:
    return has_key(text, _STARTS, _STREAMED_STARTS)


def read(text: str) -> Timeline:
    chunks = parse(text)
    # The normalised text is what was spoken: "twelve" for "12". But it spells every script in plain Latin letters.
    romanised = _has_other_letters(chunks, _PLAIN) and not _has_other_letters(chunks, _NORMALISED)
    keys = (_PLAIN, _NORMALISED) if romanised else (_NORMALISED, _PLAIN)
    characters: list[Mark] = []
    for chunk in chunks:
        alignment = chunk.record(*keys) if chunk.has(*keys) else chunk
        marks = _characters(alignment)
        restarts = characters and marks and (alignment.has(_STREAMED_STARTS) or marks[0].start < characters[-1].start)
        offset = characters[-1].end if restarts else 0.0
        characters += (Mark(mark.label, mark.start + offset, mark.end + offset) for mark in marks)
    return timeline_of(words=map(joined, _split(characters)))


def _has_other_letters(chunks: Sequence[Record], key: str) -> bool:
    texts = ("".join(chunk.record(key).strings("characters", "chars")) for chunk in chunks if chunk.has(key))
    return any(letter.isalpha() and not letter.isascii() for text in texts for letter in text)


def _characters(alignment: Record) -> list[Mark]:
    streamed = alignment.has(_STREAMED_STARTS)
    labels = alignment.strings("characters", "chars")
    starts = alignment.numbers(_STREAMED_STARTS, _STARTS)
    others = alignment.numbers("char_durations_ms", "chars_durations_ms", "character_end_times_seconds")
    if not len(labels) == len(starts) == len(others):
        raise LipwrightError(
            f"it has {len(labels)} characters, {len(starts)} starts and {len(others)} ends. Save the whole alignment."
        )
    return [
        Mark(label, start / 1000, (start + other) / 1000) if streamed else Mark(label, start, other)
        for label, start, other in zip(labels, starts, others, strict=True)
    ]


def _split(characters: Sequence[Mark]) -> Iterator[list[Mark]]:
    word: list[Mark] = []
    for mark in [*characters, Mark(" ", 0.0, 0.0)]:
        if mark.label.strip():
            word.append(mark)
        if word and (not mark.label.strip() or mark.label in _UNSPACED_STOPS):
            yield word
            word = []
