"""The JSON of Gentle, the forced aligner."""

from dataclasses import replace
from itertools import groupby

from lipwright.formats.alphabets import arpabet
from lipwright.formats.marks import Mark, ordered, timeline_of
from lipwright.formats.records import Record, has_key, parse
from lipwright.model.timeline import Note, Timeline

_LOST_WORD = 0.4  # seconds for each word lost at the line's end, where no later word bounds it


def recognise(text: str) -> bool:
    return has_key(text, "case", "aligned_word") and has_key(text, "words")


def read(text: str) -> Timeline:
    records = [word for document in parse(text) for word in document.records("words")]
    runs = [(found, list(run)) for found, run in groupby(records, lambda word: word.has("start"))]
    phones: list[Mark] = []
    words: list[Mark] = []
    notes = []
    for index, (found, run) in enumerate(runs):
        if found:
            phones += (phone for word in run for phone in _phones(word))
            words += (Mark(_text(word), word.number("start"), word.number("end")) for word in run)
            continue
        start = words[-1].end if words else 0.0
        end = runs[index + 1][1][0].number("start") if index + 1 < len(runs) else start + _LOST_WORD * len(run)
        (lost,) = ordered([Mark(" ".join(map(_text, run)), start, max(start, end), 0.0)])
        words.append(lost)
        notes.append(Note("timing", lost.start, lost.end, f"Gentle did not find {lost.label[:60]!r} in the audio."))
    timeline = timeline_of(phones, words, alphabets=[arpabet])
    return replace(timeline, notes=(*timeline.notes, *notes))


def _text(word: Record) -> str:
    return word.string("word", "aligned_word")


def _phones(word: Record) -> list[Mark]:
    marks = []
    start = word.number("start")
    for phone in word.records("phones"):
        marks.append(Mark(phone.string("phone"), start, start + phone.number("duration")))
        start = marks[-1].end
    return marks
